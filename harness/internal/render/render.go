// Package render writes values of any type as text. The text is the same for equal values in
// every process, so it serves for digests as well as for people.
//
// It follows pointers, sorts maps, and takes nil for empty. A struct with unexported fields is
// written by its Error or String method if it has one, since such fields may be caches.
package render

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"
	"unsafe"
)

// A Renderer is for one goroutine at a time. Its zero value is ready to use.
type Renderer struct {
	text    []byte
	structs map[reflect.Type]*structInfo
	// path has what leads to the value being written, to notice a cycle by.
	path []reference
}

type reference struct {
	address unsafe.Pointer
	to      reflect.Type
}

type structInfo struct {
	// labels has what comes before each field.
	labels []string
	// describes is set if the struct is written by a method.
	describes bool
}

// Text returns the text of a value, which is valid until the renderer is used again. A string is its own text.
func Text[T any](r *Renderer, value *T) string {
	v := reflect.ValueOf(value).Elem()
	if v.Kind() == reflect.String {
		return v.String()
	}
	r.text = r.text[:0]
	r.add(v)
	return unsafe.String(unsafe.SliceData(r.text), len(r.text))
}

// add appends a value, which must be addressable.
func (r *Renderer) add(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.CanInt():
		r.text = strconv.AppendInt(r.text, v.Int(), 10)
	case kind == reflect.String:
		r.addString(v.String())
	case v.CanUint():
		r.text = strconv.AppendUint(r.text, v.Uint(), 10)
	case v.CanFloat():
		r.text = strconv.AppendFloat(r.text, v.Float(), 'g', -1, v.Type().Bits())
	case v.CanComplex():
		r.text = fmt.Append(r.text, v.Complex())
	case kind == reflect.Bool:
		r.text = strconv.AppendBool(r.text, v.Bool())
	case kind == reflect.Struct:
		r.addStruct(v)
	case kind == reflect.Array:
		r.addElements(v)
	case kind == reflect.Interface && !v.IsNil():
		held := Exported(v).Elem()
		r.text = append(append(r.text, held.Type().String()...), '(')
		r.add(Addressable(held))
		r.text = append(r.text, ')')
	case kind == reflect.Slice, kind == reflect.Map, kind == reflect.Pointer && !v.IsNil():
		r.follow(v)
	case v.IsZero():
		r.text = append(r.text, "nil"...)
	default: // a function or a channel has nothing but its address
		r.text = append(r.text, v.Type().String()...)
	}
}

// addString quotes a string. Most need no escapes, which are slow to look for.
func (r *Renderer) addString(s string) {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			r.text = strconv.AppendQuote(r.text, s)
			return
		}
	}
	r.text = append(append(append(r.text, '"'), s...), '"')
}

func (r *Renderer) follow(v reflect.Value) {
	here := reference{v.UnsafePointer(), v.Type()}
	if slices.Contains(r.path, here) {
		r.text = append(r.text, "cycle"...)
		return
	}
	r.path = append(r.path, here)
	switch v.Kind() {
	case reflect.Pointer:
		r.add(v.Elem())
	case reflect.Map:
		r.addMap(Exported(v))
	default:
		r.addElements(v)
	}
	r.path = r.path[:len(r.path)-1]
}

func (r *Renderer) addElements(v reflect.Value) {
	if v.Type().Elem().Kind() == reflect.Uint8 {
		r.addString(string(v.Bytes()))
		return
	}
	r.text = append(r.text, '[')
	for i := range v.Len() {
		if i > 0 {
			r.text = append(r.text, ' ')
		}
		r.add(v.Index(i))
	}
	r.text = append(r.text, ']')
}

func (r *Renderer) addMap(v reflect.Value) {
	start := len(r.text)
	entries := make([][]byte, 0, v.Len())
	for key, value := range v.Seq2() {
		r.add(Addressable(key))
		r.text = append(r.text, ':')
		r.add(Addressable(value))
		entries = append(entries, bytes.Clone(r.text[start:]))
		r.text = r.text[:start]
	}
	slices.SortFunc(entries, bytes.Compare)
	r.text = append(append(append(r.text, '{'), bytes.Join(entries, []byte{' '})...), '}')
}

func (r *Renderer) addStruct(v reflect.Value) {
	info := r.describe(v.Type())
	if !info.describes {
		r.text = append(r.text, '{')
		for i, label := range info.labels {
			r.text = append(r.text, label...)
			r.add(v.Field(i))
		}
		r.text = append(r.text, '}')
		return
	}
	switch value := Exported(v).Addr().Interface().(type) {
	case *time.Time: // whose String has the machine's zone, and its monotonic clock
		r.text = value.UTC().AppendFormat(r.text, time.RFC3339Nano)
	case error:
		r.text = append(r.text, value.Error()...)
	case fmt.Stringer:
		r.text = append(r.text, value.String()...)
	}
}

func (r *Renderer) describe(t reflect.Type) *structInfo {
	if info, ok := r.structs[t]; ok {
		return info
	}
	pointer := reflect.PointerTo(t)
	hasMethod := pointer.Implements(reflect.TypeFor[error]()) || pointer.Implements(reflect.TypeFor[fmt.Stringer]())
	info := new(structInfo)
	space := ""
	for field := range t.Fields() {
		info.labels = append(info.labels, space+field.Name+":")
		info.describes = info.describes || hasMethod && !field.IsExported()
		space = " "
	}
	if r.structs == nil {
		r.structs = map[reflect.Type]*structInfo{}
	}
	r.structs[t] = info
	return info
}

// Exported returns an addressable value so that it can be read and set, even if it was
// reached through an unexported field.
func Exported(v reflect.Value) reflect.Value {
	if v.CanSet() {
		return v
	}
	return reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem()
}

// Addressable returns a shallow copy of a value.
func Addressable(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}
