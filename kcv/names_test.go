package kcv

import (
	"strconv"
	"testing"
)

// It tries every name of up to five characters from a small alphabet.
func TestNoTwoStoresShareATable(t *testing.T) {
	names := []string{""}
	for i := 0; len(names[i]) < 5; i++ {
		for _, c := range "a0_-" {
			names = append(names, names[i]+string(c))
		}
	}
	owners := map[string][3]string{}
	for _, namespace := range names {
		if !namespaceName.MatchString(namespace) {
			continue
		}
		for _, store := range names {
			if !storeName.MatchString(store) {
				continue
			}
			for _, shard := range []string{"", "_0", "_" + strconv.Itoa(MaxShards-1)} {
				table, owner := namespace+"_"+store+shard, [3]string{namespace, store, shard}
				if other, taken := owners[table]; taken {
					t.Fatalf("%q and %q share the table %s", owner, other, table)
				}
				owners[table] = owner
			}
		}
	}
	if _, tried := owners["a-0_a_a0_0"]; !tried {
		t.Error("the longer names were not tried")
	}
}
