package cache

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// zipf draws from 0 to n-1 by Zipf's law, with an exponent under 1.
func zipf(r *rand.Rand, n int, skew float64) int {
	low, high := math.Pow(0.5, 1-skew), math.Pow(float64(n)+0.5, 1-skew)
	return min(int(math.Pow(low+(high-low)*r.Float64(), 1/(1-skew))-0.5), n-1)
}

// readOrFill reports a hit.
func readOrFill(t *table, key, entry string) bool {
	_, hit := t.get(t.hash(key), key)
	if !hit {
		t.set(key, entry)
	}
	return hit
}

func TestSkewedReadsKeepTheirHitsBesideAScan(t *testing.T) {
	const keys, reads = 20_000, 100_000
	entry := strings.Repeat("e", 100)
	// The table holds about a tenth of the keys. The most popular tenth has 58% of the reads.
	for _, c := range []struct{ scannedPerRead, minPercent int }{{0, 52}, {1, 51}} {
		table, r := newTable(), rand.New(rand.NewPCG(1, 2))
		table.limit.Store(280 << 10)
		hits := 0
		for i := range reads {
			if readOrFill(table, strconv.Itoa(zipf(r, keys, 0.8)), entry) && i >= reads/2 {
				hits++
			}
			for j := range c.scannedPerRead {
				readOrFill(table, strconv.Itoa(keys+i*c.scannedPerRead+j), entry)
			}
		}
		if percent := 100 * hits / (reads / 2); percent < c.minPercent {
			t.Errorf("with %d scanned for each, %d%% of the reads hit, in %d entries", c.scannedPerRead, percent, table.count)
		}
	}
}

func TestLongScanLeavesTheHotSet(t *testing.T) {
	const hot = 1000
	entry := strings.Repeat("e", 100)
	table := newTable()
	table.limit.Store(280 << 10)
	readHot := func() (hits int) {
		for i := range hot {
			if readOrFill(table, strconv.Itoa(i), entry) {
				hits++
			}
		}
		return hits
	}
	readHot()
	readHot()
	for i := range 40 * hot { // twenty times the table, while nothing else is read
		readOrFill(table, strconv.Itoa(hot+i), entry)
	}
	if hits := readHot(); hits != hot {
		t.Errorf("a scan left %d of %d hot entries", hits, hot)
	}
}

func TestOverwritesNeitherEvictNorPileUp(t *testing.T) {
	const keys = 2000
	entry := strings.Repeat("e", 200)
	table, r := newTable(), rand.New(rand.NewPCG(1, 2))
	table.limit.Store(64 << 20)
	for i := range keys {
		table.set(strconv.Itoa(i), entry)
	}
	filled := table.bytes.Load()
	table.limit.Store(filled * 3 / 2)
	for range 20 * keys {
		table.set(strconv.Itoa(zipf(r, keys, 0.8)), entry)
	}
	if bytes := table.bytes.Load(); table.count != keys || bytes > filled*4/3 {
		t.Errorf("%d entries in %d bytes became %d in %d", keys, filled, table.count, bytes)
	}
	if err := checkTable(table); err != nil {
		t.Error(err)
	}
}

func TestOneEvictionCopiesLittleOfATableThatIsAllInUse(t *testing.T) {
	const keys = 32_000
	entry := strings.Repeat("e", 1000)
	table := newTable()
	table.limit.Store(64 << 20)
	for i := range keys {
		for range maxUses + 1 {
			readOrFill(table, strconv.Itoa(i), entry)
		}
	}
	table.limit.Store(table.bytes.Load() - 1)
	table.fit()
	if moved := table.main.bytes; moved > (maxUses+1)*bytesPerPrice || table.count < keys*99/100 {
		t.Errorf("it moved %d bytes, and kept %d entries of %d", moved, table.count, keys)
	}
}

func TestTinyTableIsTiny(t *testing.T) {
	table := newTable()
	table.limit.Store(1 << 30)
	for i := range 5 {
		table.set(strconv.Itoa(i), "an entry of a few bytes")
	}
	if bytes := table.bytes.Load(); bytes > 1<<10 {
		t.Errorf("five small entries take %d bytes", bytes)
	}
}
