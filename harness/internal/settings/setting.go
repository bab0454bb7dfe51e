package settings

import (
	"fmt"
	"reflect"

	"github.com/alecthomas/kong"
)

// A setting is a row of the table: a flag, and the part of a [Config] that it sets.
type setting struct {
	name  string
	value binding

	// These are for the command line and its help. ${name} is a variable of the parser.
	group                           group
	help, placeholder, preset, enum string
	commands                        Command // the last that has the flag; by default all do
	// repeats makes a list of the flag's values, whatever commas they have.
	repeats bool
	// needs says when the flag has an effect. At other times it is refused, not ignored.
	needs []need

	// decidesState puts the setting in the name of a checkpoint's job, so that a
	// resumed run cannot change it.
	decidesState bool
	// jobText is like decidesState, for a setting that the name has in another way than the flags.
	jobText func(*Config) string
	// onFlink says that a run on Flink honours the setting. One without it is refused
	// there, so that a new setting cannot be ignored by mistake.
	onFlink bool
	// notForJar says that a Flink job has the setting in its own code, or in its sample.
	notForJar bool
	// stockOnly refuses the setting for a user's Go job.
	stockOnly bool
	// input, if set, is the one kind of input that the setting belongs to.
	input *need
}

// addTo adds the setting to flags, unless it does not apply or text gives "".
func (s setting) addTo(flags *Flags, c *Config, text func(*Config) string) {
	if s.input != nil && !s.input.met(parsed{Config: c}) {
		return
	}
	if s.value.flagType.Kind() == reflect.Bool {
		AddFlag(flags, s.name, text(c) != "")
		return
	}
	AddFlag(flags, s.name, text(c))
}

// A need is a condition for a flag to be given.
type need struct {
	what string // ends the sentence "--flag needs"
	met  func(parsed) bool
}

// A binding carries a value between a flag and a [Config].
type binding struct {
	flagType reflect.Type
	set      func(parsed, reflect.Value) error
	// text returns the flag's value, or "" to leave the flag out.
	text func(*Config) string
}

// custom binds a flag that is parsed as a Flag.
func custom[Flag any](set func(parsed, Flag) error, text func(*Config) string) binding {
	return binding{
		flagType: reflect.TypeFor[Flag](),
		set:      func(p parsed, v reflect.Value) error { return set(p, v.Interface().(Flag)) },
		text:     text,
	}
}

// field binds a flag that is parsed as a Flag to a field that a Flag converts to.
func field[Flag, Field any](at func(*Config) *Field) binding {
	set := func(p parsed, flag Flag) error {
		*at(p.Config) = reflect.ValueOf(flag).Convert(reflect.TypeFor[Field]()).Interface().(Field)
		return nil
	}
	return custom(set, func(c *Config) string { return text(*at(c)) })
}

// either binds a flag of two words to a field that is true for the second.
func either(second string, at func(*Config) *bool) binding {
	set := func(p parsed, word string) error {
		*at(p.Config) = word == second
		return nil
	}
	return custom(set, func(c *Config) string { return textIf(*at(c), second) })
}

// writtenAs replaces the way in which the flag's value is written.
func (b binding) writtenAs(text func(*Config) string) binding {
	b.text = text
	return b
}

// text returns a value as a flag has it, or "" for the zero value.
func text[T any](value T) string {
	if list, ok := any(value).([]string); ok {
		return kong.JoinEscaped(list, ',')
	}
	return textIf(!reflect.ValueOf(value).IsZero(), value)
}

// textIf returns a value, even the zero value, if a condition holds, and otherwise "".
func textIf[T any](condition bool, value T) string {
	if !condition {
		return ""
	}
	return fmt.Sprint(value)
}
