package importer

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestASecondReadGivesTheSameBytes(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	long := numbered(1000, strings.Repeat("x", maxCopyInMemory/900))
	begun := strings.NewReader("skipped" + long)
	_, err := begun.Seek(int64(len("skipped")), io.SeekStart)
	require.NoError(t, err)
	for name, c := range map[string]struct {
		source io.Reader
		want   string
		onDisk bool
	}{
		"file":       {begun, long, false},
		"short pipe": {io.MultiReader(strings.NewReader("a,b\n")), "a,b\n", false},
		"long pipe":  {io.MultiReader(strings.NewReader(long)), long, true},
	} {
		r := newRereader(c.source)
		_, err := io.Copy(io.Discard, r)
		require.NoError(t, err)
		again, err := r.again()
		require.NoError(t, err)
		got, err := io.ReadAll(again)
		require.NoError(t, err)
		require.True(t, c.want == string(got), name)
		require.Equal(t, c.onDisk, r.rest != nil, name)
		r.close()
	}
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	require.Empty(t, left)
}
