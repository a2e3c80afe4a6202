package importer

import (
	"cmp"
	"fmt"

	"github.com/taograph/taograph/cmd/taograph/internal/edgefile"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
)

const giveOverride = "give --override-direction to store each edge from its first id to its second"

// followDirections reports whether the type of edges with the stated directions is symmetric. A new type
// follows the file, and a stored one has to agree with it, unless override is set.
func followDirections(stated edgefile.Directions, name string, have graph.EdgeType, exists, override bool) (symmetric bool, err error) {
	directed, undirected := stated[edgefile.Directed], stated[edgefile.Undirected]
	other := cmp.Or(directed, stated[edgefile.Unstated])
	switch {
	case override:
	case exists && have.Symmetric && directed != "":
		return false, fmt.Errorf("%s: the file says that the edge is directed, but the type %s is symmetric: "+
			"import into another type or tenant, or give --override-direction to store it undirected", directed, fault.Quote(name))
	case exists && !have.Symmetric && undirected != "":
		return false, fmt.Errorf("%s: the file says that the edge is undirected, but the type %s is not symmetric: "+
			"import into another type or tenant, or %s", undirected, fault.Quote(name), giveOverride)
	case !exists && undirected != "" && other != "":
		return false,
			fmt.Errorf("some edges of the type %s are undirected (%s) and some are not (%s): give each kind a type of its own, or %s",
				fault.Quote(name), undirected, other, giveOverride)
	}
	if exists {
		return have.Symmetric, nil
	}
	return undirected != "" && other == "", nil
}
