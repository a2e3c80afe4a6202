package graph

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
)

func TestAFindTakesMemoryForItsPageAsThatGrows(t *testing.T) {
	p := social(t)
	props := Props(`{"a":"` + strings.Repeat("x", 1000) + `"}`)
	p.do(numbered(1500, func(i int) Op { return addUser(fmt.Sprint(i), props) })...)
	lease := memory.NewBudget(1 << 20).Lease("t")
	ctx := memory.With(t.Context(), lease)
	_, err := p.Find(ctx, Find{Type: "user", Scan: true, Limit: 1500})
	require.ErrorIs(t, err, fault.TooLarge)
	found, err := p.Find(ctx, Find{Type: "user", Scan: true, Limit: 300})
	require.NoError(t, err)
	assert.Len(t, found.Vertices, 300)
	assert.Zero(t, lease.Taken())
}
