package edgefile_test

import "testing"

func TestHeaders(t *testing.T) {
	checkReads(t, []fileCase{
		{name: "named", in: "SRC,Dst\na,b\n", want: "a>b"},
		{name: "named out of order", in: "w,target_id,source_id\n1,a,b\n", want: `b>a{"w":1}`},
		{name: "a property called source", in: "from,to,source\na,b,web\n", want: `a>b{"source":"web"}`},
		{name: "source beside usual words", in: "user,friend,source\na,b,web\n", want: `a>b{"source":"web"}`},
		{name: "mirrored", in: "to_address,from_address\na,b\n", want: "b>a"},
		{name: "any words over numbers", in: "wer;wem\n1;2\n", want: "1>2"},
		{name: "same word twice", in: "Person.id|Person.id|creationDate\n1|2|1700000000000\n", want: "1>2@2023-11-14T22:13:20Z"},
		{name: "usual words", in: "follower,followee\nal,bo\n", want: "al>bo"},
		{name: "numbered pair", in: "Node 1,Node 2\nal,bo\n", want: "al>bo"},
		{name: "told by a further column", in: "wer,wem,betrag\nal,bo,5\n", want: `al>bo{"betrag":5}`},
		{name: "told by one end", in: "wer,was\nal,1\nbo,2\ncy,2\n", want: "al>1 bo>2 cy>2"},
		{name: "alone", in: "user_id,friend_id\n"},
		{name: "repeated", in: "wer,wem\n1,2\nwer,wem\n3,4\n", want: "1>2 3>4"},
		{name: "underlined", in: "from  to\n----  --\na     b\n", want: "a>b"},
		{name: "given", in: "wer,wem\nal,bo\n", o: options{Header: "yes"}, want: "al>bo"},
		{name: "denied", in: "from,to\nto,be\n", o: options{Header: "no"}, want: "from>to to>be"},
		{name: "overridden", in: "from,to,x\na,b,c\n", o: columns("to,from,-"), want: "b>a"},
		{name: "overridden, any words", in: "n,wer,wem\nx,1,2\n", o: columns("-,from,to"), want: "1>2"},
	})
}

func TestFirstRowIsAnEdge(t *testing.T) {
	checkReads(t, []fileCase{
		{name: "one pair", in: "alice,bob", want: "alice>bob"},
		{name: "words", in: "alice,bob\ncarol,dave\nerin,frank\n", want: "alice>bob carol>dave erin>frank"},
		{name: "letters", in: "a b\nc d\n", want: "a>b c>d"},
		{name: "numbered users", in: "user1,user2\nuser3,user4\n", want: "user1>user2 user3>user4"},
		{name: "users and posts", in: "user1,post1\nuser2,post2\n", want: "user1>post1 user2>post2"},
		{name: "a usual word that recurs", in: "source,a\na,sink\n", want: "source>a a>sink"},
		{name: "a word and a number", in: "root,1\n1,2\n2,3\n3,4\n", want: "root>1 1>2 2>3 3>4"},
		{name: "missing value", in: "al,bo,n/a\ncy,di,1\n", o: columns("from,to,w"), want: `al>bo{"w":"n/a"} cy>di{"w":1}`},
	})
}

func TestTitles(t *testing.T) {
	checkReads(t, []fileCase{
		{name: "padded", in: "Our report,,\n,,\nfrom,to,w\na,b,1\n", want: `a>b{"w":1}`},
		{name: "with a comma", in: "Friends, May 2024\nfrom,to\na,b\n", want: "a>b"},
		{name: "with another delimiter", in: "Friends, May\nBy me, you\nfrom;to\na;b\n", want: "a>b"},
		{name: "two words, spaces", in: "My graph\nsrc dst\na b\n", want: "a>b"},
		{name: "from and to in prose", in: "Links from users to posts\nwer wem\n1 2\n", want: "1>2"},
		{name: "above any words", in: "My graph\nwer wem\n1 2\n3 4\n", want: "1>2 3>4"},
		{name: "details", in: "Exported:,2024-05-01\nRows:,1\nfrom,to\na,b\n", want: "a>b"},
		{name: "above numbers", in: "Our edges\n1,2\n3,4\n", want: "1>2 3>4"},
		{name: "skipped", in: "x,y\na,b\n", o: options{Skip: 1}, want: "a>b"},
	})
}

func TestUnclearFirstRows(t *testing.T) {
	const either = "line 1...--header yes or --header no"
	checkRefusals(t, []fileCase{
		{name: "one usual word", in: "user,mentor\nal,bo\n", want: either},
		{name: "spelled differently", in: "Wer,Wem\nal,bo\ncy,di\n", want: either},
		{name: "over addresses", in: "wer,wem\na@x.org,b@x.org\nb@x.org,c@x.org\n", want: either},
		{name: "alone in a connected graph", in: "wer,wem\nal,bo\nbo,cy\ncy,al\nal,di\ndi,bo\n", want: either},
		{name: "usual words that recur", in: "parent,child\nchild,toy\n", want: either},
		{name: "data frame", in: "0,1\nal,bo\n", want: either},
		{name: "broken edge, not a title", in: "al\nbo,cy\n", want: "line 1...--skip"},
		{name: "broken number, not a title", in: "1\n2,3\n", want: "line 1"},
		{name: "missing from, not a title", in: ",1\n2,3\n", want: "line 1...empty"},
		{name: "words and a number over numbers", in: "al,bo,5\n1,2,3\n", want: either},
		{name: "row of units", in: "from,to\n-,-\n1,2\n", want: "line 2...missing value"},
		{name: "size line", in: "3 3 2\n1 2\n2 3\n", want: "line 1"},
		{name: "edges above a header", in: "1,2\nfrom,to\n3,4\n", want: "line 2...header"},
		{name: "another file's header", in: "from,to\na,b\ntarget,source\nc,d\n", want: "line 3...header"},
	})
}

func TestUnclearColumns(t *testing.T) {
	checkRefusals(t, []fileCase{
		{name: "unnamed", in: "1 2 1 1700000000\n", want: "line 1...--columns from,to,-,time"},
		{name: "unnamed index", in: ",from,to\n0,a,b\n", want: "line 2...--columns -,from,to"},
		{name: "too few given", in: "1,2,3\n", o: columns("to,from"), want: "--columns to,from,-"},
		{name: "too many given", in: "1,2\n", o: columns("from,to,time"), want: "line 1...2 of the 3"},
		{name: "one given", in: "1,2\n", o: columns("from"), want: "--columns from,to"},
		{name: "one end misplaced", in: "target,user\n1,2\n", want: "line 1...--columns"},
		{name: "mirrored further on", in: "hash,from_address,to_address\nx,a,b\n", want: "line 1...--columns"},
		{name: "NUL in a name", in: "from,to,time\x00\n", want: "line 1...control character"},
		{name: "time first", in: "date,a,b\n2024-01-01,1,2\n", want: "line 1...--columns"},
		{name: "row numbers", in: "id,user_id,friend_id\n1,5,6\n", want: "line 1...--columns"},
		{name: "two times", in: "from,to,created_at,updated_at\n", want: "--columns from,to,time,updated_at"},
		{name: "same name twice", in: "from,to,w,w\n", want: `"w"...--columns`},
	})
}
