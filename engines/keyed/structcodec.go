package keyed

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"time"
	"unsafe"
)

// Struct returns a codec for a struct of booleans, numbers, strings, times, and
// arrays, slices and structs of those. It stores every field, exported or not,
// in order. An empty slice comes back nil.
//
// Reflection runs once, here. If T holds anything else, such as a pointer or a
// map, every use of the codec fails with an error that names the field.
func Struct[T any]() Codec[T] {
	t := reflect.TypeFor[T]()
	plan, err := planFor(t, 0, t.String(), 0)
	return structCodec[T]{plan, err}
}

type structCodec[T any] struct {
	plan plan
	err  error
}

func (c structCodec[T]) Append(dst []byte, v T) ([]byte, error) {
	if c.err != nil {
		return nil, c.err
	}
	return c.plan.append(dst, unsafe.Pointer(&v))
}

func (c structCodec[T]) Decode(data []byte) (v T, err error) {
	if c.err != nil {
		return v, c.err
	}
	if data, err = c.plan.decode(data, unsafe.Pointer(&v)); err == nil && len(data) > 0 {
		err = errMalformed
	}
	return v, err
}

var errMalformed = errors.New("the bytes do not encode a value of this type")

// A plan lists the leaves of a type, where they lie in memory.
type plan []leaf

type leaf struct {
	form   form
	offset uintptr
	size   uintptr // of a number, or of a slice's element
	flip   uint64  // a signed number's sign bit, so that it sorts by value
	slice  reflect.Type
	each   plan
}

type form int

const (
	number form = iota
	text
	byteSlice
	instant
	slice
)

func planFor(t reflect.Type, offset uintptr, path string, depth int) (plan, error) {
	const maxDepth = 32 // reached only by a type that holds itself
	switch kind := t.Kind(); {
	case depth > maxDepth:
	case t == reflect.TypeFor[time.Time]():
		return plan{{form: instant, offset: offset}}, nil
	case kind >= reflect.Int && kind <= reflect.Int64:
		return plan{{offset: offset, size: t.Size(), flip: 1 << (t.Bits() - 1)}}, nil
	case kind >= reflect.Bool && kind <= reflect.Float64:
		return plan{{offset: offset, size: t.Size()}}, nil
	case kind == reflect.String:
		return plan{{form: text, offset: offset}}, nil
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return plan{{form: byteSlice, offset: offset}}, nil
	case kind == reflect.Slice && t.Elem().Size() > 0:
		each, err := planFor(t.Elem(), 0, path+"[]", depth+1)
		return plan{{form: slice, offset: offset, size: t.Elem().Size(), slice: t, each: each}}, err
	case kind == reflect.Array:
		return planParts(t.Len(), func(i int) (plan, error) {
			return planFor(t.Elem(), offset+uintptr(i)*t.Elem().Size(), path+"[]", depth+1)
		})
	case kind == reflect.Struct:
		return planParts(t.NumField(), func(i int) (plan, error) {
			f := t.Field(i)
			return planFor(f.Type, offset+f.Offset, path+"."+f.Name, depth+1)
		})
	}
	return nil, fmt.Errorf("keyed.Struct cannot store %s, of type %s: write a Codec for it", path, t)
}

func planParts(n int, part func(int) (plan, error)) (whole plan, _ error) {
	for i := range n {
		p, err := part(i)
		if err != nil {
			return nil, err
		}
		whole = append(whole, p...)
	}
	return whole, nil
}

func (p plan) append(dst []byte, base unsafe.Pointer) (_ []byte, err error) {
	for i := range p {
		l := &p[i]
		switch at := unsafe.Add(base, l.offset); l.form {
		case number:
			var word [8]byte
			binary.BigEndian.PutUint64(word[:], load(at, l.size)^l.flip)
			dst = append(dst, word[8-l.size:]...)
		case text:
			dst = appendSized(dst, *(*string)(at))
		case byteSlice:
			dst = appendSized(dst, *(*[]byte)(at))
		case instant:
			var encoded []byte
			encoded, err = (*time.Time)(at).AppendBinary(make([]byte, 0, 16))
			dst = appendSized(dst, encoded)
		case slice:
			dst, err = l.appendSlice(dst, (*sliceHeader)(at))
		}
		if err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// A sliceHeader is any slice, whatever its element type.
type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

func (l *leaf) appendSlice(dst []byte, s *sliceHeader) (_ []byte, err error) {
	dst = binary.AppendUvarint(dst, uint64(s.len))
	for i := 0; i < s.len && err == nil; i++ {
		dst, err = l.each.append(dst, unsafe.Add(s.data, uintptr(i)*l.size))
	}
	return dst, err
}

func appendSized[S string | []byte](dst []byte, s S) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

func (p plan) decode(data []byte, base unsafe.Pointer) (_ []byte, err error) {
	for i := range p {
		l := &p[i]
		// The size counts bytes, or elements that take a byte at least.
		size, prefix := uint64(l.size), 0
		if l.form != number {
			if size, prefix = binary.Uvarint(data); prefix <= 0 {
				return nil, errMalformed
			}
		}
		if data = data[prefix:]; size > uint64(len(data)) {
			return nil, errMalformed
		}
		if at := unsafe.Add(base, l.offset); l.form == slice {
			data, err = l.decodeSlice(data, int(size), (*sliceHeader)(at))
		} else {
			data, err = data[size:], l.decode(data[:size], at)
		}
		if err != nil {
			return nil, err
		}
	}
	return data, nil
}

func (l *leaf) decode(data []byte, at unsafe.Pointer) error {
	switch l.form {
	case number:
		var word [8]byte
		copy(word[8-len(data):], data)
		store(at, l.size, binary.BigEndian.Uint64(word[:])^l.flip)
	case text:
		*(*string)(at) = string(data)
	case byteSlice:
		*(*[]byte)(at) = append([]byte(nil), data...)
	case instant:
		return (*time.Time)(at).UnmarshalBinary(data)
	}
	return nil
}

func (l *leaf) decodeSlice(data []byte, n int, into *sliceHeader) (_ []byte, err error) {
	if n > 0 {
		// Only reflect can allocate memory that the collector knows the type of.
		*into = sliceHeader{reflect.MakeSlice(l.slice, n, n).UnsafePointer(), n, n}
	}
	for i := 0; i < n && err == nil; i++ {
		data, err = l.each.decode(data, unsafe.Add(into.data, uintptr(i)*l.size))
	}
	return data, err
}

func load(at unsafe.Pointer, size uintptr) uint64 {
	switch size {
	case 1:
		return uint64(*(*uint8)(at))
	case 2:
		return uint64(*(*uint16)(at))
	case 4:
		return uint64(*(*uint32)(at))
	default:
		return *(*uint64)(at)
	}
}

func store(at unsafe.Pointer, size uintptr, v uint64) {
	switch size {
	case 1:
		*(*uint8)(at) = uint8(v)
	case 2:
		*(*uint16)(at) = uint16(v)
	case 4:
		*(*uint32)(at) = uint32(v)
	default:
		*(*uint64)(at) = v
	}
}
