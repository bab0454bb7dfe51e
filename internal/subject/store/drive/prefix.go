package drive

import (
	"strings"
	"time"
)

// withPrefix returns a view of the part of a shared store whose keys start with prefix.
// Values get it too, so that one which strays in from another case matches no write.
func withPrefix(shared Store, prefix string) Store {
	add := func(value string) string {
		if value == "" {
			return ""
		}
		return prefix + value
	}
	cut := func(value string) string { return strings.TrimPrefix(value, prefix) }

	view := shared
	view.Set = func(key, value string, ttl time.Duration) error { return shared.Set(prefix+key, add(value), ttl) }
	view.Get = func(key string) (string, bool, error) {
		value, found, err := shared.Get(prefix + key)
		return cut(value), found, err
	}
	view.Delete = func(key string) error { return shared.Delete(prefix + key) }
	view.Keys = listOwn(shared.Keys, prefix)
	view.Values = listOwn(shared.Values, prefix)
	if shared.Scan != nil {
		view.Scan = func(visit func(key, value string) bool) error {
			return shared.Scan(func(key, value string) bool {
				key, own := strings.CutPrefix(key, prefix)
				return !own || visit(key, cut(value))
			})
		}
	}
	if shared.Touch != nil {
		view.Touch = func(key string, ttl time.Duration) error { return shared.Touch(prefix+key, ttl) }
	}
	if shared.Update != nil {
		view.Update = func(key string, ttl time.Duration, change func(string, bool) string) error {
			return shared.Update(prefix+key, ttl, func(old string, found bool) string {
				return add(change(cut(old), found))
			})
		}
	}
	if shared.GetOrLoad != nil {
		view.GetOrLoad = func(key string, ttl time.Duration, load func() string) (string, error) {
			value, err := shared.GetOrLoad(prefix+key, ttl, func() string { return add(load()) })
			return cut(value), err
		}
	}
	if shared.OnEvict != nil {
		view.OnEvict = func(evicted func(key, value string)) {
			shared.OnEvict(func(key, value string) {
				if strings.HasPrefix(key, prefix) || strings.HasPrefix(value, prefix) {
					evicted(cut(key), cut(value))
				}
			})
		}
	}
	return view
}

func listOwn(list func() ([]string, error), prefix string) func() ([]string, error) {
	if list == nil {
		return nil
	}
	return func() (own []string, err error) {
		all, err := list()
		for _, text := range all {
			if rest, ok := strings.CutPrefix(text, prefix); ok {
				own = append(own, rest)
			}
		}
		return own, err
	}
}
