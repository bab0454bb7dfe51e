package gojob

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/davecgh/go-spew/spew"
	"github.com/huandu/go-clone"

	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/subject/operator"
)

// printer follows pointers and leaves out their addresses, which differ from run to run.
var printer = spew.ConfigState{SortKeys: true, SpewKeys: true, DisablePointerAddresses: true}

// nilAsEmpty hides the one trace that other keys leave in a reused buffer, which
// is nil until it is first filled.
var nilAsEmpty = strings.NewReplacer("<nil>", "[]", "map[]", "[]")

// exact returns a text that is the same for equal values only.
func exact[T any](value T) string { return nilAsEmpty.Replace(printer.Sprintf("%#v", value)) }

// show returns a value for a message, with a string in quotes.
func show[T any](value T) string {
	if reflect.ValueOf(value).Kind() == reflect.String {
		return display.Quote(fmt.Sprint(value))
	}
	return display.Shorten(display.Value(value), 200)
}

// render returns a value as an output with no origin.
func render[Out any](value Out) operator.Output {
	return operator.Output{Exact: exact(value), Shown: display.Value(value)}
}

// copyOf returns a deep copy, unexported fields included.
func copyOf[T any](value T) T { return *clone.Slowly(&value).(*T) }
