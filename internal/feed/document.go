package feed

import "context"

// Load returns a document that a promotion keeps beside the feeds, or a zero value. It writes nothing.
func Load[T any](ctx context.Context, s *Store, id string) (value T, err error) {
	values, _, err := get[T](ctx, s, []string{id})
	if err != nil {
		return value, err
	}
	return values[0], nil
}

// Edit is [Store.Update] for such a document.
func Edit[T any](ctx context.Context, s *Store, id string, edit func(*T) error) error {
	return update(ctx, s, id, edit)
}
