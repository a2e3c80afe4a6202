package tenant

import "context"

// Default is the tenant of a context that names none. It always exists.
const Default = "default"

type contextKey struct{}

// With returns a context whose calls go to the named tenant.
func With(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, contextKey{}, name)
}

// From returns the tenant that ctx names, or Default.
func From(ctx context.Context) string {
	if name, ok := ctx.Value(contextKey{}).(string); ok {
		return name
	}
	return Default
}
