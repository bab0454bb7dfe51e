package engines

import "context"

// WrapTables returns a factory like open, whose tables have been through wrap.
// It is for measuring a backend, or breaking one on purpose.
func WrapTables(open Factory, wrap func(Table) Table) Factory {
	return func(ctx context.Context, options Options) (Backend, error) {
		backend, err := open(ctx, options)
		if err != nil {
			return nil, err
		}
		return wrapping{backend, wrap}, nil
	}
}

type wrapping struct {
	Backend
	wrap func(Table) Table
}

func (b wrapping) Table(spec TableSpec) (Table, error) {
	table, err := b.Backend.Table(spec)
	if err != nil {
		return nil, err
	}
	return b.wrap(table), nil
}
