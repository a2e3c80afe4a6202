// Package kcvtest is the suite that every back end of kcv must pass.
package kcvtest

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/taograph/taograph/kcv"
)

var suite = []struct {
	name string
	test func(*fixture)
}{
	{"Slices", testSlices},
	{"AwkwardBytes", testAwkwardBytes},
	{"LongestKeysAndColumns", testLongestKeysAndColumns},
	{"ManyKeysInOneCall", testManyKeysInOneCall},
	{"Scan", testScan},
	{"ScanPages", testScanPages},
	{"Snapshot", testSnapshot},
	{"NamespacesAreApart", testNamespacesAreApart},
	{"BadArguments", testBadArguments},
	{"DeletionsBeforeAdditions", testDeletionsBeforeAdditions},
	{"VersionsNeverRepeat", testVersionsNeverRepeat},
	{"HeadersAndNotes", testHeadersAndNotes},
	{"RaisedVersion", testRaisedVersion},
	{"Erase", testErase},
	{"BatchNote", testBatchNote},
	{"TxReadsStoredHeaders", testTxReadsStoredHeaders},
	{"Stores", testStores},
	{"Drop", testDrop},
	{"DropAmongWriters", testDropAmongWriters},
	{"Size", testSize},
	{"RefusedBatchLeavesNothing", testRefusedBatchLeavesNothing},
	{"LargeValues", testLargeValues},
	{"LockSetFollowsReads", testLockSetFollowsReads},
	{"PanicLeavesNoLock", testPanicLeavesNoLock},
	{"CancelledWrite", testCancelledWrite},
	{"Epochs", testEpochs},
	{"CommitAndRollback", testCommitAndRollback},
	{"Expectations", testExpectations},
	{"BlindWritesNeverConflict", testBlindWritesNeverConflict},
	{"WriteSkew", testWriteSkew},
	{"TornReads", testTornReads},
	{"Log", testLog},
	{"LogUnderConcurrentWriters", testLogUnderConcurrentWriters},
	{"Verify", testVerify},
	{"Trim", testTrim},
	{"Notify", testNotify},
	{"Model", testModel},
	{"BankTransfers", testBankTransfers},
	{"OneWinnerForAnAbsentRow", testOneWinnerForAnAbsentRow},
	{"WriteUnlocked", testWriteUnlocked},
	{"ViewKeys", testViewKeys},
	{"UnlockedAmongLocked", testUnlockedAmongLocked},
	{"SixteenWriters", testSixteenWriters},
}

// Run tests a back end against the whole contract, with one shard and with
// several. Each call of open must return a new, empty Backend, which Run closes.
func Run(t *testing.T, open func(*testing.T) kcv.Backend) {
	for _, shards := range []int{1, 3} {
		t.Run(fmt.Sprintf("Shards=%d", shards), func(t *testing.T) {
			shared := openBackend(t, open)
			for i, c := range suite {
				t.Run(c.name, func(t *testing.T) {
					c.test(newFixture(t, shared, "test-"+strconv.Itoa(i), shards))
				})
			}
			t.Run("UseAfterClose", func(t *testing.T) {
				testUseAfterClose(newFixture(t, shared, "closed", shards))
			})
		})
	}
}

func openBackend(t *testing.T, open func(*testing.T) kcv.Backend) kcv.Backend {
	b := open(t)
	t.Cleanup(func() {
		if err := b.Close(); err != nil {
			t.Errorf("close the back end: %v", err)
		}
	})
	return b
}
