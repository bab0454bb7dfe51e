package trace

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// objects turns lines of JSON into rows. The members of the first object name
// the columns.
type objects struct {
	names  []string
	wanted []int // the columns to fill
	values []gjson.Result
	cells  []string
}

func newObjects(names []string, wanted []int) *objects {
	return &objects{names: names, wanted: wanted, values: make([]gjson.Result, len(wanted)), cells: make([]string, len(names))}
}

// split returns no cells for a blank line. The slice is valid until the next call.
func (o *objects) split(line string) ([]string, error) {
	if trim(line) == "" {
		return nil, nil
	}
	clear(o.values)
	err := eachMember(line, func(name, value gjson.Result) bool {
		for i, column := range o.wanted {
			if o.names[column] == name.Str {
				o.values[i] = value
			}
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	for i, column := range o.wanted {
		switch value := &o.values[i]; {
		case value.Raw == "":
			return nil, fmt.Errorf("the object has no member %s", quote(o.names[column]))
		case value.Type == gjson.Null || value.Type == gjson.JSON:
			return nil, fmt.Errorf("member %s must be a string or a number, not %s", quote(o.names[column]), quote(value.Raw))
		case value.Type == gjson.String:
			o.cells[column] = value.Str
		default:
			o.cells[column] = value.Raw // a float64 would round long numbers
		}
	}
	return o.cells, nil
}

func memberNames(line string) ([]string, error) {
	var names []string
	err := eachMember(line, func(name, _ gjson.Result) bool {
		names = append(names, name.Str)
		return true
	})
	return names, err
}

func eachMember(line string, visit func(name, value gjson.Result) bool) error {
	switch line = trim(line); {
	case strings.HasPrefix(line, "["):
		return errors.New("this is a JSON array, but a trace has one object a line: convert it with jq -c '.[]'")
	case !strings.HasPrefix(line, "{") || !gjson.Valid(line):
		return fmt.Errorf("the line is not one whole, valid JSON object: %s", quote(line))
	}
	gjson.Parse(line).ForEach(visit)
	return nil
}
