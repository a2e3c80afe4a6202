package edgefile_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/cmd/taograph/internal/edgefile"
)

func TestDeclaredHeaders(t *testing.T) {
	const row, want = "\nann,1999,film1,PLAYED\n", `ann>film1{"year":1999}`
	var cases []fileCase
	for _, header := range []string{
		":START_ID,year,:END_ID,:TYPE", ":start_id,year:INT,:end_id,:type", "actor:START_ID(Person),year:long,film:END_ID(Film),kind:TYPE",
		":START_ID:string,year{identifier:true},:END_ID,x:IGNORE", ":START_ID(A){a:b, c:d},year,:END_ID,:TYPE",
		"target:START_ID,year,source:END_ID,:TYPE",
		`"_start","year","_end","_type"`, "_start:id,year:long,_end:id,_type:label", "~from,year:Int,~to,~label",
	} {
		cases = append(cases, fileCase{name: header, in: header + row, want: want})
	}
	checkReads(t, append(cases,
		fileCase{name: "from --columns", in: row, o: columns(":START_ID,year:int,:END_ID,:TYPE"), want: want},
		fileCase{name: "end first", in: "Title\n:END_ID;:START_ID\nb;a\n", want: "a>b"},
		fileCase{name: "types", in: ":START_ID,:END_ID,zip:string,roles:string[],ok:boolean\na,b,123,x;y,T\n",
			want: `a>b{"zip":"123","roles":["x","y"],"ok":true}`},
		fileCase{name: "edge ids", in: ":ID,:START_ID,:END_ID\ne1,a,b\n", want: `a>b{":ID":"e1"}`},
		fileCase{name: "time", in: ":START_ID,:END_ID,date:datetime{timezone:Asia/Tokyo}\na,b,2024-01-02T09:00\n",
			want: "a>b@2024-01-02T00:00:00Z"},
		fileCase{name: "types made one", in: ":START_ID,:END_ID,:TYPE\na,b,X\nb,c,Y\n", o: columns(":START_ID,:END_ID,-"),
			want: "a>b b>c"},
		fileCase{name: "ids like names", in: "user:id,rdf:type\nuser:id,b\n", want: "user:id>rdf:type user:id>b"},
		fileCase{name: "plain ends beside such names", in: "from,to,_start,_end,by:ID\na,b,1,2,c\n",
			want: `a>b{"_start":1,"_end":2,"by:ID":"c"}`},
		fileCase{name: "colon in a plain name", in: "from,to,geo:point\na,b,1\n", want: `a>b{"geo:point":1}`},
	))
	checkRefusals(t, []fileCase{
		{name: "two types", in: ":START_ID,:END_ID,:TYPE\na,b,X\nb,c,Y\n",
			want: `line 3..."X" and "Y"...import graph...--columns :START_ID,:END_ID,-`},
		{name: "nodes", in: "personId:ID,name\nann,Ann\n", want: "line 1...vertices...import graph"},
		{name: "nodes and edges", in: "_id,_labels,_start,_end,_type\n0,:A,,,\n", want: "line 1...vertices...import graph"},
		{name: "one end", in: ":START_ID,year\n1,1999\n", want: "line 1...only one end"},
		{name: "composite ends", in: ":START_ID,:START_ID,:END_ID\n", want: "line 1...same role"},
		{name: "deletions", in: ":ACTION,:START_ID,:END_ID\nDELETE,a,b\n", want: "line 1...:ACTION...deletes"},
		{name: "not its type", in: ":START_ID,:END_ID,n:int\na,b,1.200\n", want: "line 2...whole number"},
		{name: "joined", in: ":START_ID,:END_ID\na,b\n:END_ID,:START_ID\nc,d\n", want: "line 3...another table"},
		{name: "Pajek", in: "*Vertices 2\n1 a\n2 b\n*Edges\n1 2\n", want: "Pajek"},
	})
}

func TestEndsThatAreNotNamed(t *testing.T) {
	checkReads(t, []fileCase{
		{name: "names of ids", in: "userId,movieId,stars\n1,2,5\n", want: `1>2{"stars":5}`},
		{name: "a numbered pair", in: "gene1,gene2,n\n1,2,5\n", want: `1>2{"n":5}`},
		{name: "no other ids", in: "a,b,p\n1,2,0.5\n", want: `1>2{"p":0.5}`},
		{name: "ids that recur", in: "wer,wem,wie\nal,bo,gut\nbo,cy,nie\n", o: options{Header: "yes"},
			want: `al>bo{"wie":"gut"} bo>cy{"wie":"nie"}`},
		{name: "letters", in: "u,v,key,length\n1,2,0,7\n", want: `1>2{"key":0,"length":7}`},
		{name: "a tag beside two ids", in: "userId,movieId,tag\n1,2,fun\n", want: `1>2{"tag":"fun"}`},
		{name: "a quantity", in: "customer_id,sku,qty\n1,A7,2\n", want: `1>A7{"qty":2}`},
		{name: "booleans that are meant", in: "a,true\nb,false\n", o: options{LiteralIDs: true}, want: "a>true b>false"},
	})
	const unclear, oneEnd = "do not say which are from and to...--columns", "line 2...column 2...true and false...only one end"
	const mastodon = "Account address,Show boosts,Notify on new posts,Languages\nann@one.example,true,false,\nbo@two.example,false,false,\n"
	yes := options{Header: "yes"}
	checkRefusals(t, []fileCase{
		{name: "a number between", in: "actor,year,film\nann,1999,film1\nbo,2003,film1\n", want: unclear + " from,to,film"},
		{name: "a word between", in: "wer,als,wo\nann,Neo,film1\nbo,Max,film1\n", o: yes, want: unclear},
		{name: "all numbers", in: "u,stars,i\n1,2,10\n2,1,11\n", want: unclear},
		{name: "numbers before words", in: "user,n,business\n1,5,b44\n2,1,b45\n", want: unclear},
		{name: "a row's own id first", in: "transaction_id,user_id,merchant\n1,7,m1\n2,7,m2\n", want: unclear},
		{name: "a country between", in: "name,country,follows\nann,NO,17\n", want: unclear},
		{name: "German flags", in: "Adresse,Boosts\nann@one.example,WAHR\nbo@two.example,FALSCH\n", o: yes, want: oneEnd},
		{name: "a property second", in: "user,rating,date\n1,5,2024-01-02\n", want: unclear},
		{name: "three names of ids", in: "customer,city,product\nal,Rome,tea\n", want: unclear},
		{name: "only from is named", in: "source,year,film\nann,1999,film1\n", o: yes, want: unclear},
		{name: "a table of things", in: "id,name,age\n1,Ann,30\n", want: "--columns"},
		{name: "Mastodon", in: mastodon, want: oneEnd},
		{name: "Mastodon, header given", in: mastodon, o: yes, want: oneEnd},
		{name: "Mastodon, header denied", in: mastodon, o: options{Header: "no"}, want: oneEnd},
		{name: "Mastodon, columns given", in: mastodon, o: columns("from,to,-,-"), want: oneEnd},
		{name: "Mastodon, two columns", in: "Account address,Show boosts\nann@one.example,TRUE\n", o: yes, want: oneEnd},
	})
}

func TestDirections(t *testing.T) {
	const matrix = "%%MatrixMarket matrix coordinate "
	directed, undirected := edgefile.Directions{edgefile.Directed: "line 3"}, edgefile.Directions{edgefile.Undirected: "line 3"}
	for name, c := range map[string]struct {
		in   string
		o    options
		want edgefile.Directions
	}{
		"nothing said":        {in: "# not an undirected graph\n\n1 2\n", want: edgefile.Directions{edgefile.Unstated: "line 3"}},
		"SNAP":                {in: "# Undirected graph: x.txt\n# FromNodeId\tToNodeId\n1\t2\n", want: undirected},
		"SNAP, directed":      {in: "# Directed graph (each unordered pair of nodes is saved once)\n\n1 2\n", want: directed},
		"SNAP, skipped":       {in: "# Undirected graph\n# x\n1 2\n", o: options{Skip: 2}, want: undirected},
		"SNAP, no edges":      {in: "# Undirected graph\n"},
		"KONECT":              {in: "% sym unweighted\n% 1 2 2\n1 2\n", want: undirected},
		"KONECT, directed":    {in: "% asym unweighted\n% 1 2 2\n1 2\n", want: directed},
		"general":             {in: matrix + "pattern general\n2 2 1\n2 1\n", want: directed},
		"symmetric":           {in: matrix + "real Symmetric\n2 2 1\n2 1 5\n", o: columns("from,to,w"), want: undirected},
		"skew, no values":     {in: matrix + "real skew-symmetric\n2 2 1\n2 1 5\n", o: columns("from,to,-"), want: undirected},
		"hermitian, no value": {in: matrix + "complex hermitian\n2 2 1\n2 1 5 1\n", o: columns("from,to,-,-"), want: undirected},
		"Gephi":               {in: "\nSource,Target,Type\na,b,UNDIRECTED\n", want: undirected},
		"Gephi, skipped":      {in: "\nSource,Target,Type\na,b,Undirected\n", o: columns("from,to,-"), want: undirected},
		"Gephi, no header":    {in: "\n\n1,2,Undirected\n", o: columns("from,to,type"), want: undirected},
		"Gephi, mixed": {in: "Source,Target,Type\na,b,\nb,c,Directed\nc,d,Undirected\n", want: edgefile.Directions{"line 2",
			"line 3", "line 4"}},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := edgefile.NewReader(strings.NewReader(c.in), c.o)
			for err == nil {
				_, err = r.Read()
			}
			require.ErrorIs(t, err, io.EOF)
			require.Equal(t, c.want, r.Directions())
		})
	}
	checkRefusals(t, []fileCase{
		{name: "skew", in: matrix + "real skew-symmetric\n2 2 1\n2 1 5\n", o: columns("from,to,w"),
			want: "skew-symmetric...another value"},
		{name: "hermitian", in: matrix + "complex hermitian\n2 2 1\n2 1 5 1\n", o: columns("from,to,re,im"),
			want: "hermitian...another value"},
		{name: "joined", in: "% asym unweighted\n1 2\n% sym unweighted\n2 3\n", want: "line 3...another direction"},
		{name: "removals", in: "% sym dynamic\n1 2 -1 1200000000\n", o: columns("from,to,-,time"), want: "dynamic...removes"},
		{name: "cut short", in: matrix + "pattern general\n3 3 2\n1 2\n", want: "line 2...2 entries...has 1"},
		{name: "no size", in: matrix + "pattern general\n1 2\n2 3\n", want: "line 2...not the size"},
	})
}
