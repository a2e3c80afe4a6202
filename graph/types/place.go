package types

import (
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// Database returns the number of the database that holds an id's lists of the type. A nil type stands for
// the id's vertex.
func (e *Edge) Database(id string) int {
	if e == nil || len(e.Databases) == 0 {
		return 0
	}
	return e.Databases[xxhash.Sum64String(id)%uint64(len(e.Databases))]
}

// DatabasesText names some databases in a message.
func DatabasesText(numbers []int) string {
	if len(numbers) == 1 {
		return fmt.Sprint("the database ", numbers[0])
	}
	return "the databases " + strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ", ")
}
