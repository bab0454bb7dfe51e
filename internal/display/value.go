package display

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Value returns a user's value with the names of its fields, and its strings in quotes.
// It follows pointers and leaves out their addresses, so equal values have the same
// text in every process. Package fmt and its like each lack one of these.
func Value[T any](value T) string { return valuePrinter{}.print(reflect.ValueOf(&value).Elem()) }

// A valuePrinter holds the pointers, maps and slices that lead to the value in hand.
type valuePrinter map[reference]bool

type reference struct {
	address uintptr
	kind    reflect.Type
}

func (p valuePrinter) print(v reflect.Value) string {
	v = accessible(v)
	switch kind := v.Kind(); {
	case (kind == reflect.Pointer || kind == reflect.Interface) && v.IsNil():
		return "nil"
	case kind == reflect.Interface:
		return p.print(v.Elem())
	case kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice:
		path := reference{v.Pointer(), v.Type()}
		if p[path] && (kind == reflect.Pointer || v.Len() > 0) {
			return "(cycle)"
		}
		p[path] = true
		defer delete(p, path)
	}
	switch self := v.Addr().Interface().(type) {
	case error, fmt.Stringer:
		return fmt.Sprint(self) // which survives a method that panics
	}
	return p.printByKind(v)
}

func (p valuePrinter) printByKind(v reflect.Value) string {
	var parts []string
	switch v.Kind() {
	case reflect.Pointer:
		return p.print(v.Elem())
	case reflect.String:
		return quote(v.String())
	case reflect.Struct:
		for field, value := range v.Fields() {
			parts = append(parts, field.Name+": "+p.print(value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case reflect.Map:
		for key, value := range v.Seq2() {
			parts = append(parts, p.print(key)+": "+p.print(value))
		}
		slices.Sort(parts)
		return "{" + strings.Join(parts, ", ") + "}"
	case reflect.Slice, reflect.Array:
		if v.Type().Elem() == reflect.TypeFor[byte]() {
			return quote(string(v.Bytes()))
		}
		for i := range v.Len() {
			parts = append(parts, p.print(v.Index(i)))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case reflect.Chan, reflect.Func, reflect.UnsafePointer:
		return v.Type().String()
	default:
		return fmt.Sprint(v.Interface())
	}
}

// accessible returns a value whose methods can be called, even if it is an unexported field.
func accessible(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem()
	}
	addressable := reflect.New(v.Type()).Elem()
	addressable.Set(v)
	return addressable
}
