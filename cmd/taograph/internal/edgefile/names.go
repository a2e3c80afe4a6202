package edgefile

import (
	"slices"
	"strings"
	"unicode"

	"github.com/taograph/taograph/cmd/taograph/internal/graphfile"
	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

func set(words string) map[string]bool {
	s := map[string]bool{}
	for w := range strings.FieldsSeq(words) {
		s[w] = true
	}
	return s
}

var (
	fromWords = set("from src source")
	toWords   = set("to dst dest destination target tgt")
	// These may go with the words above, as in source_id and ToNodeId.
	idWords = set("id ids node vertex user name key")
	// What people call the two ends. It only tells a header from an edge, never which end is which.
	endWords = set(`account actor airport article author buyer callee caller character child citing cited city col
		column comment company customer dependency dependent downstream email employee end entity first followed
		followee follower following friend gene group head item left link manager member movie neighbor neighbour
		object origin owner package page paper parent person post predecessor product protein receiver recipient
		right second seller sender start subject successor table tag tail uid upstream url userid username
		borrower course donor employer film lender loser player rater ratee student teacher team voter who whom winner`)
	// What people call further columns.
	propertyWords = set(`amount capacity category cost count country distance kind label length plays price props qty quantity rating
		relation relationship role score sign since stars status type value w weight year`)
	// What mathematics calls the two ends.
	letterPairs = set("u,v i,j a,b")
	// The texts of a column of flags, in order. A single letter may well be an id.
	flagSets = set("no,yes yes no f,t n,y falsch,wahr wahr falsch faux,vrai vrai faux falso,verdadero verdadero falso")

	timeWords = set("time timestamp datetime ts epoch")
	// These end in "time" or "date", or stand beside it, in names that are not a point in time.
	notTimeWords = set(`airtime candidate downtime duration elapsed format full fulltime lead lifetime mandate overtime part
		parttime playtime realtime response runtime spent total transit travel update uptime validate wait watch zone`)
)

// words splits a name at punctuation, digits and changes of case, in lower case: FromNodeId2 is from, node, id, 2.
func words(name string) []string {
	var b strings.Builder
	var last rune
	for _, c := range name {
		if unicode.IsUpper(c) && unicode.IsLower(last) || unicode.IsDigit(c) != unicode.IsDigit(last) {
			b.WriteByte(' ')
		}
		b.WriteRune(unicode.ToLower(c))
		last = c
	}
	return strings.FieldsFunc(b.String(), func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune("_-.:~()", c) })
}

func lower(name string) string {
	return strings.ToLower(strings.TrimSpace(name))
}

// saysEnd reports whether a name is one of ends, with or without a word such as id.
func saysEnd(name string, ends map[string]bool) bool {
	rest := slices.DeleteFunc(words(name), func(w string) bool { return idWords[w] })
	if len(rest) != 1 {
		return false
	}
	return ends[strings.TrimSuffix(strings.TrimSuffix(rest[0], "id"), "node")]
}

// namesEnds reports whether a row names both a from and a to column.
func namesEnds(r row) bool {
	names := r.Texts()
	if from, _ := mirrored(names); from >= 0 || edgeDialect(graphfile.Names(names)) != graphfile.Plain {
		return true
	}
	return slices.ContainsFunc(names, func(name string) bool { return saysEnd(name, fromWords) }) &&
		slices.ContainsFunc(names, func(name string) bool { return saysEnd(name, toWords) })
}

// mirrored finds the first pair of names such as from_address and to_address, or returns -1, -1.
func mirrored(names []string) (from, to int) {
	froms, tos := map[string]int{}, map[string]int{}
	for i, name := range names[:min(len(names), maxColumns)] {
		ws := words(name)
		if len(ws) != 2 || textfile.AllDigits(ws[1]) || saysTime(name) {
			continue
		}
		if fromWords[ws[0]] {
			froms[ws[1]] = i
		} else if toWords[ws[0]] {
			tos[ws[1]] = i
		}
		from, hasFrom := froms[ws[1]]
		if to, hasTo := tos[ws[1]]; hasFrom && hasTo {
			return from, to
		}
	}
	return -1, -1
}

// isEndName reports whether a text is made of words that people call a column of ids.
func isEndName(text string) bool {
	return allEndWords(words(text))
}

func allEndWords(ws []string) bool {
	return len(ws) > 0 && !slices.ContainsFunc(ws, func(w string) bool {
		return !idWords[w] && !endWords[w] && !fromWords[w] && !toWords[w]
	})
}

// pairStem returns the shared words of a pair such as node1 and node2, or User A and User B.
func pairStem(a, b string) []string {
	wa, wb := words(a), words(b)
	if len(wa) != len(wb) {
		return nil
	}
	for i := 1; i < len(wa); i++ {
		if marks := wa[i] + " " + wb[i]; marks == "1 2" || marks == "0 1" || marks == "a b" {
			wa, wb = slices.Delete(wa, i, i+1), slices.Delete(wb, i, i+1)
			if slices.Equal(wa, wb) {
				return wa
			}
			break
		}
	}
	return nil
}

// namesBoth reports whether two texts read as the names of two columns of ids.
func namesBoth(a, b string) bool {
	return isEndName(a) && isEndName(b) || allEndWords(pairStem(a, b))
}

// saysTime reports whether a column's name says that it holds a point in time.
func saysTime(name string) bool {
	ws := words(name)
	says := strings.HasSuffix(strings.Join(ws, ""), "edat") || len(ws) > 1 && ws[len(ws)-1] == "at" // created_at, sent_at
	for i, w := range ws {
		switch {
		case w == "update" && i+1 < len(ws): // update_time
		case notTimeWords[w]:
			return false
		case timeWords[w], strings.HasSuffix(w, "date"), strings.HasSuffix(w, "time"), strings.HasSuffix(w, "timestamp"):
			says = true
		}
	}
	return says
}

// isEndPair is a quick form of namesEnds for use on every row: it knows only the plain words.
func isEndPair(a, b string) bool {
	if max(len(a), len(b)) > len("destination") {
		return false
	}
	a = strings.ToLower(a)
	return fromWords[a] && toWords[strings.ToLower(b)] || toWords[a] && fromWords[strings.ToLower(b)]
}
