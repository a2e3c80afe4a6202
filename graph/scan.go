package graph

import "github.com/taograph/taograph/graph/scan"

// Scanner returns what lists the graph's ids and edges for a traversal.
func (g *Graph) Scanner() scan.Scanner { return g.scanner }

// Scanner is [Graph.Scanner] within the transaction.
func (tx *Tx) Scanner() scan.Scanner { return tx.g.scanner.In(tx.state) }
