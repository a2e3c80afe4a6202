package strategy

import (
	"slices"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// reaching has the steps that come to vertices or edges.
var reaching = []string{"V", "E", "out", "in", "both", "to", "outE", "inE", "bothE", "toE", "outV", "inV", "bothV", "toV", "otherV"}

// Partition is the Rewrite of PartitionStrategy. A traversal comes only to elements whose key holds one of the partitions to
// read, and what it adds gets the partition to write.
func Partition(c *plan.Compiler, nodes []*plan.Node) (rewritten []*plan.Node, _ error) {
	conf := configOf(c, "PartitionStrategy", "partitionKey", "writePartition", "readPartitions", "includeMetaProperties")
	if conf == nil {
		return nodes, nil
	}
	key, written := conf.key("partitionKey", ""), conf.value("writePartition")
	if conf.flag("includeMetaProperties") {
		conf.fail("cannot have includeMetaProperties: meta-properties are not supported")
	}
	readable := gtype.P{Name: "within", Args: gtype.List{conf.list("readPartitions")}}
	for _, n := range nodes {
		has := instruction(n, "has", key, readable)
		rewritten = append(rewritten, n)
		merges := n.Name == "mergeV" || n.Name == "mergeE"
		if merges {
			n.Modulators = append(n.Modulators, instruction(n, "filter", gtype.Anonymous(has)))
		}
		if written != nil && (merges || n.Name == "addV" || n.Name == "addE") {
			n.Modulators = append(n.Modulators, instruction(n, "property", gtype.SingleCardinality, key, written))
		}
		if slices.Contains(reaching, n.Name) {
			rewritten = append(rewritten, nodeOf(c, has))
		}
	}
	return rewritten, conf.err
}

// instruction returns one that stands at a node's place.
func instruction(n *plan.Node, name string, args ...gtype.Value) gtype.Instruction {
	return gtype.Instruction{Name: name, Args: args, Place: n.Place}
}

func nodeOf(c *plan.Compiler, in gtype.Instruction) *plan.Node {
	return &plan.Node{Instruction: in, Def: c.Table[in.Name]}
}
