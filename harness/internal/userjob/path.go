package userjob

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/keystress/keystress/harness/internal/render"
)

// A path leads from a record to a leaf: a string, a number, some bytes or a time.
type path []step

// A step goes into a struct, a pointer, an interface, a slice, an array or a map.
type step struct {
	index int
	key   reflect.Value // of a map
	held  reflect.Type  // by an interface
	label string
}

func (p path) String() string {
	var text strings.Builder
	for _, s := range p {
		text.WriteString(s.label)
	}
	return text.String()
}

// These bound the search of a record.
const (
	maxDepth    = 8
	maxElements = 32
)

var timeType = reflect.TypeFor[time.Time]()

func isBytes(t reflect.Type) bool {
	return (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && t.Elem().Kind() == reflect.Uint8
}

// leaves calls found for each leaf of an addressable value, to which a path has led.
func leaves(v reflect.Value, to path, found func(path, reflect.Value)) {
	v = render.Exported(v)
	enter := func(s step, inner reflect.Value) { leaves(inner, append(slices.Clip(to), s), found) }
	switch kind := v.Kind(); {
	case v.Type() == timeType, isBytes(v.Type()), kind == reflect.String, v.CanInt(), v.CanUint(), v.CanFloat():
		found(to, v)
	case len(to) == maxDepth:
	case kind == reflect.Struct:
		for i := range v.NumField() {
			enter(step{index: i, label: "." + v.Type().Field(i).Name}, v.Field(i))
		}
	case kind == reflect.Pointer && !v.IsNil():
		enter(step{}, v.Elem())
	case kind == reflect.Interface && !v.IsNil():
		held := v.Elem().Type()
		enter(step{held: held, label: fmt.Sprintf(".(%v)", held)}, render.Addressable(v.Elem()))
	case kind == reflect.Slice, kind == reflect.Array:
		for i := range min(v.Len(), maxElements) {
			enter(step{index: i, label: fmt.Sprintf("[%d]", i)}, v.Index(i))
		}
	case kind == reflect.Map && v.Len() <= maxElements:
		for key, value := range v.Seq2() {
			enter(step{key: key, label: fmt.Sprintf("[%v]", key)}, render.Addressable(value))
		}
	}
}

// edit calls change with the path's leaf in an addressable value, if that has one. All that
// is reached by reference on the way is copied first, since the generator may share it between records.
func (p path) edit(v reflect.Value, change func(leaf reflect.Value)) {
	v = render.Exported(v)
	if len(p) == 0 {
		change(v)
		return
	}
	s, rest := &p[0], p[1:]
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		rest.edit(v.Field(s.index), change)
	case kind == reflect.Array:
		rest.edit(v.Index(s.index), change)
	case v.IsNil():
	case kind == reflect.Pointer:
		v.Set(render.Addressable(v.Elem()).Addr())
		rest.edit(v.Elem(), change)
	case kind == reflect.Interface && v.Elem().Type() == s.held:
		held := render.Addressable(v.Elem())
		rest.edit(held, change)
		v.Set(held)
	case kind == reflect.Slice && s.index < v.Len():
		v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		rest.edit(v.Index(s.index), change)
	case kind == reflect.Map && v.MapIndex(s.key).IsValid():
		copied := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			copied.SetMapIndex(key, value)
		}
		value := render.Addressable(v.MapIndex(s.key))
		rest.edit(value, change)
		copied.SetMapIndex(s.key, value)
		v.Set(copied)
	}
}
