package graphfile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func readAll(in io.Reader) ([]Element, error) {
	r, err := NewReader(in)
	if err != nil {
		return nil, err
	}
	var all []Element
	for {
		e, err := r.Read()
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return all, err
		}
		all = append(all, e)
	}
}

// summarise gives each element as "id:label props" or "id:from>to:label props time"; "-" for ">" if undirected.
func summarise(elements []Element) string {
	var lines []string
	for _, e := range elements {
		line := e.ID + ":"
		if e.Edge {
			line += e.From + map[bool]string{false: ">", true: "-"}[e.Undirected] + e.To + ":"
		}
		line += e.Label + " " + e.Props
		if !e.Time.IsZero() {
			line += " " + e.Time.Format(time.RFC3339Nano)
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	return strings.Join(lines, "\n")
}

func document(keys, body string) string {
	return "<graphml xmlns='http://graphml.graphdrawing.org/xmlns'>" + keys + "\n<graph edgedefault='directed'>\n" + body + "</graph></graphml>"
}

func typed(typ, value string) string {
	return document("<key id='k' for='node' attr.name='p' attr.type='"+typ+"'/>", "<node id='a'><data key='k'>"+value+"</data></node>")
}

func zipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	w.Close()
	return b.String()
}

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

var readable = map[string]struct{ file, want string }{
	"TinkerPop": {document(`<key id="labelV" for="node" attr.name="labelV" attr.type="string"/><key id="labelE" for="edge" attr.name="labelE"/>
		<key id="n" for="all" attr.name="n" attr.type="long"/>`,
		`<node id="1"><data key="labelV">city</data><data key="n">9007199254740993</data></node>
		<edge id="7" source="1" target="2"><data key="labelE">road</data><data key="n"> +04 </data></edge>`),
		"1:city {\"n\":9007199254740993}\n7:1>2:road {\"n\":4}#l"},
	"NetworkX": {`<?xml version='1.0' encoding='utf-8'?><graphml><key id="d0" for="node" attr.name="open" attr.type="boolean"><default>False</default></key>
		<key id="d1" for="node" attr.name="open" attr.type="string"/><key id="d2" for="graph" attr.name="name"/>
		<graph edgedefault="undirected"><data key="d2">map</data><node id="a"/><node id="b"><data key="d0">True</data></node>
		<node id="c"><data key="d1"> soon </data></node><edge source="a" target="b"/><edge source="b" target="c" directed="true"/></graph></graphml>`,
		"a:vertex {\"open\":false}\nb:vertex {\"open\":true}\nc:vertex {\"open\":\" soon \"}\n:a-b:edge\n:b>c:edge"},
	"Gephi's label is a caption": {document(`<key id="label" for="node" attr.name="label"/>`, `<node id="a"><data key="label">Oslo</data></node>`),
		`a:vertex {"label":"Oslo"}`},
	"yEd": {`<graphml xmlns:y="y"><key id="g" for="node" yfiles.type="nodegraphics"/><key id="r" for="graphml" yfiles.type="resources"/>
		<graph><node id="n0"><data key="g"><y:ShapeNode><y:Fill color="#fff"/><y:NodeLabel>Oslo<y:LabelModel/> </y:NodeLabel></y:ShapeNode></data></node>
		</graph><data key="r"><y:Resources/></data></graphml>`, `n0:vertex {"label":"Oslo"}`},
	"Neo4j": {document(`<key id="label" for="edge" attr.name="label"/><key id="km" for="edge" attr.name="km" attr.type="string" attr.list="int"/>`,
		`<node id="n0" labels=":City"><data key="labels">:City</data></node><node id="n1" labels=":City:Port"/>
		<edge id="e0" source="n0" target="n1" label="ROAD"><data key="label">ROAD</data><data key="km">[1, 2]</data></edge>`),
		"n0:City\nn1:City {\"labels\":[\"City\",\"Port\"]}\ne0:n0>n1:ROAD {\"km\":[1,2]}"},
	"NaN":          {typed("double", "nan"), `a:vertex {"p":"NaN"}#d`},
	"infinity":     {typed("float", "-INF"), `a:vertex {"p":"-Infinity"}#f`},
	"bare point":   {typed("double", ".5"), `a:vertex {"p":0.5}`},
	"blank number": {typed("int", ""), `a:vertex`},
	"CDATA":        {typed("string", "a&amp;<![CDATA[<b>]]><!-- c -->"), `a:vertex {"p":"a&<b>"}`},
	"Latin-1":      {"<?xml version='1.0' encoding='ISO-8859-1'?>" + typed("string", "\xe9"), `a:vertex {"p":"é"}`},
	"UTF-16":       {utf16("<?xml version='1.0' encoding='UTF-16'?>" + typed("string", "é")), `a:vertex {"p":"é"}`},
	"gzip and BOM": {zipped("\ufeff" + typed("int", "1")), `a:vertex {"p":1}`},

	"CSV vertices": {"~id,~label,name,n:Long(single),tags:String(set)[],a\\:b:Bool,at:Date\n" +
		"v1,city;port,\"x, \"\"y\"\"\",18446744073709551615,a;b\\;c,TRUE,2024-01-31T09:30\nv2,,007,,,,\n",
		`v1:city {"name":"x, \"y\"","n":18446744073709551615,"tags":["a","b;c"],"a:b":true,"at":"2024-01-31T09:30:00Z","labels":["city","port"]}#....e` +
			"\nv2:vertex {\"name\":\"007\"}"},
	"CSV types": {"~id,b:Byte,s:Short,i:Int,l:Long,f:Float,d:Double,wide:Byte,fine:Float,java:Float,at:Date\n" +
		"v,1,2,3,4,0.1,6,300,0.123456789,1.23456792E8,2024-01-31T09:30:00.0000001Z\n",
		`v:vertex {"b":1,"s":2,"i":3,"l":4,"f":0.1,"d":6,"wide":300,"fine":0.123456789,"java":1.2345679e+08,` +
			`"at":"2024-01-31T09:30:00.0000001Z"}#bs.lfd..ft`},
	"neptune-export": {"~id,~label,~from,~to,~fromLabels,~toLabels,note:string,on:date[],ok:bool\n" +
		`"e1","road","a","b","city;port","city","two` + "\n" + `lines",2024-01-31T09:30:00.120Z;2024-02-01T00:00:00Z,true` + "\n",
		`e1:a>b:road {"note":"two\nlines","on":["2024-01-31T09:30:00.12Z","2024-02-01T00:00:00Z"],"ok":true}#.A(ee)`},
	"CSV edges":    {"~id,~from,~to,~label,w:Double\ne1,a,b,road,0.50\n,b,a,,\n", "e1:a>b:road {\"w\":0.50}\n:b>a:edge"},
	"CSV as saved": {"\ufeffsep=;\r\nCities;;\r\n\r\n~ID; ~Label; N:INT[];\r\n;;\r\na; city; \"1;2\";\r\n# end\r\n", `a:city {"N":[1,2]}`},
	"CSV joined":   {"~id\na\n~id\n\"1.0\"\n~from,~to\na,b\n", "a:vertex\n1.0:vertex\n:a>b:edge"},

	"CSV joined, no labels": {"~id,n\na,1\n~id,m\nb,2\n", "a:vertex {\"n\":\"1\"}\nb:vertex {\"m\":\"2\"}"},
	"GEXF's direction":      {document("", `<edge source="a" target="b" type="undirected"/>`), ":a-b:edge"},

	"Neo4j nodes": {"name,key:ID,born:INT,x:IGNORE,:IGNORE,tags:string[],:LABEL,:label\nAnn,a,1961,1,2,p;q,Actor;Person,Star\n",
		`a:Actor {"name":"Ann","key":"a","born":1961,"tags":["p","q"],"labels":["Actor","Person","Star"]}`},
	"Neo4j relationships":   {":START_ID,year,:END_ID,:TYPE\nann,1999,film1,PLAYED\n", `:ann>film1:PLAYED {"year":"1999"}`},
	"Neo4j ends with names": {"film:end_id(Film)|:type|actor:Start_Id(Person):int|n:long[]\nf|PLAYED|1|1;2\n", `:1>f:PLAYED {"n":[1,2]}#A(ll)`},
	"openCypher edge ids":   {":ID,:START_ID,:END_ID,:TYPE,w:Double\ne1,a,b,T,0.5\n", `e1:a>b:T {"w":0.5}`},
	"Neo4j options":         {"id:ID(G){label:Game, id-type: int},n{identifier:true}\n7,x\n", `7:Game {"id":7,"n":"x"}`},
	"Neo4j space as label":  {"name;key:ID(Film)\nx;1\n", `1:Film {"name":"x","key":"1"}`},
	"Neo4j composite id":    {":ID,b:ID\naa,11\n", `aa11:vertex {"b":"11"}`},
	"Neo4j colon in a name": {":ID,dc:title:string\na,x\n", `a:vertex {"dc:title":"x"}`},
	"Neo4j times": {":ID,a:datetime{timezone:Europe/Stockholm},b:datetime,c:time{timezone:+02:00},d:localdatetime,e:duration\n" +
		"v,2018-05-10T10:30,2018-05-10T12:30[Asia/Tokyo],09:30,2018-05-10T10:30,P1D\n",
		`v:vertex {"a":"2018-05-10T08:30:00Z","b":"2018-05-10T03:30:00Z","c":"09:30+02:00","d":"2018-05-10T10:30","e":"P1D"}#ee`},
	"Neo4j points and vectors": {":ID,p:point{crs:WGS-84},v:vector{coordinateType:float,dimensions:2}\na,\"{y:51.5, x:-0.1}\",1.5;2\n",
		`a:vertex {"p":{"crs":"WGS-84","x":-0.1,"y":51.5},"v":[1.5,2]}#.A(.d)`},
	"Neo4j joined": {":ID\na\nk:ID(Film),n\nb,1\n:START_ID,:END_ID\na,b\n", "a:vertex\nb:Film {\"k\":\"b\",\"n\":\"1\"}\n:a>b:edge"},
	"data like Neo4j's names": {":ID,p,q\ndc:id,rdf:type,rdfs:label\nb,Boise:ID,\n",
		"dc:id:vertex {\"p\":\"rdf:type\",\"q\":\"rdfs:label\"}\nb:vertex {\"p\":\"Boise:ID\"}"},
	"APOC": {`"_id","_labels","name","_start","_end","_type","name"` + "\n" + `"0",":User:Admin","Ann",,,,` + "\n" +
		`,,,"0","1","KNOWS","x"`,
		`0:User {"name":"Ann","labels":["User","Admin"]}` + "\n" + `:0>1:KNOWS {"name":"x"}`},
	"APOC with types": {"_start:id,_end:id,_type:label,since:long\n0,1,KNOWS,1993\n", `:0>1:KNOWS {"since":1993}#l`},
}

func TestRead(t *testing.T) {
	for name, c := range readable {
		t.Run(name, func(t *testing.T) {
			got, err := readAll(strings.NewReader(c.file))
			require.NoError(t, err)
			require.Equal(t, c.want, summarise(got))
		})
	}
}

func TestRefusalsNameLineAndCause(t *testing.T) {
	whole := zipped(typed("string", "x"))
	for _, c := range []struct {
		file  string
		line  int
		cause string
	}{
		{"", 1, "empty"},
		{"a,b\n", 1, "neither GraphML, GraphSON nor CSV"},
		{"user:id,item:id\n1,2\n", 1, "use import edges"},
		{":ID;n\n1.412;x\n", 2, "has rewritten"},
		{":ID;n:double\na;950\nb;1.200\n", 3, "between thousands"},
		{"<gexf/>", 1, "not <graphml>"},
		{"<graphml><graph>\n<node id='a'/>", 2, "cut short"},
		{whole[:len(whole)-4], 3, "cut short"},
		{document("", "") + "<graphml/>", 3, "follows </graphml>"},
		{document("", "<node id='a'><graph/></node>"), 3, "nested graphs"},
		{document("", "<hyperedge/>"), 3, "hyperedges"},
		{document("", "<node id='a'><port name='p'/></node>"), 3, "ports"},
		{document("", "<edge source='a' target='b' targetport='p'/>"), 3, "ports"},
		{document("", "<locator/>"), 3, "locator"},
		{document("", "<node/>"), 3, "the id is empty"},
		{document("", "\n<edge\nsource='a'/>"), 4, "the to id is empty"},
		{document("", "<node id='"+strings.Repeat("x", 1025)+"'/>"), 3, "1,024"},
		{document("", "<node id='a'><data key='k'/></node>"), 3, "not declared"},
		{document("", "<node id='a'>Oslo</node>"), 3, "outside any <data>"},
		{document("", "<node id='a'/><key id='k'><default>1</default></key>"), 3, "comes after"},
		{document("<key id='k'/><key id='k' attr.type='int'/>", ""), 1, "declared twice"},
		{document("<key id='k'/>", "<node id='a'><data key='k'/><data key='k'/></node>"), 3, "given twice"},
		{document("", "<desc>"+strings.Repeat("<a>", 300)), 3, "nested deeper"},
		{document("<key id='t' attr.name='taograph.types'/>", `<node id='a'><data key='t'>{"p":"l"}</data></node>`), 3, "does not have"},
		{typed("blob", ""), 1, `"blob" is not known`},
		{typed("int", "1.5"), 3, "not a whole number"},
		{typed("double", "1e999"), 3, "not a number"},
		{typed("boolean", "maybe"), 3, "not a boolean"},
		{typed("string", "<b>x</b>"), 3, "holds the XML element <b>"},
		{typed("string", "\xe9"), 3, "invalid UTF-8"},
		{typed("string", strings.Repeat("x", maxVertexProps)), 3, "1 MiB"},
		{"~from,~to,p\na,b," + strings.Repeat("x", maxEdgeProps), 2, "64 KiB"},
		{"~id,~from\n", 1, "both ~from and ~to"},
		{"~id,p,p:Int\n", 1, "twice"},
		{"~id,p:Int(single)[]\n", 1, "cannot be single"},
		{"~id,~lable\n", 1, "tilde"},
		{"a,city\n~id,~label\n", 1, "above the header"},
		{"~id,p\na\n", 2, "1 of the header's 2"},
		{"~id,p\na,b,c\n", 2, "more than the header's"},
		{"~id,,p\na,b,c\n", 2, "has no name"},
		{"~id\n4.39805E+12\n", 2, "spreadsheet"},
		{"~id\n\"1,001\"\n", 2, "another delimiter"},
		{"~id,~label,n:Int\na,city,1\nTotal,,1\n", 3, "row of totals"},
		{"~id,p\n# one, two\n", 2, "comment or a row"},
		{"~id;p:Double\na;1,5\n", 2, "decimal point"},
		{"~id,p:Date\na,01/02/2024\n", 2, "ISO 8601"},
		{"~from,~to,~label\na,b,x;y\n", 2, "several labels"},
		{":START_ID,:TYPE\n", 1, "both :START_ID and :END_ID"},
		{":START_ID,:START_ID,:END_ID\n", 1, `":START_ID" twice`},
		{":ID(A),:ID(B)\n", 1, "different ID spaces"},
		{":ACTION,:ID\n", 1, "changes or deletes"},
		{":ID,:-LABEL\n", 1, "an import only adds"},
		{":ID,:LABLE\n", 1, "without a name"},
		{":ID,at:datetime{timezone:Mars}\n", 1, `"Mars" is not known`},
		{":ID,at:datetime\na,2024-01-02[Mars]\n", 2, "not a date"},
		{":ID,:ID\na,\n", 2, "id is empty"},
		{":ID,n\na,1\nkey:ID,m\n", 3, "header or a row"},
		{"_start,_end,_labels,_id\n", 1, "before _start"},
		{"_id,_labels,_start,_end,_type\n0,:A,0,1,T\n", 2, "both a node and a relationship"},
	} {
		t.Run(c.cause, func(t *testing.T) {
			_, err := readAll(strings.NewReader(c.file))
			require.ErrorContains(t, err, fmt.Sprintf("line %d: ", c.line))
			require.ErrorContains(t, err, c.cause)
		})
	}
}

// endless yields letters for ever, and counts them.
type endless struct{ n int }

func (e *endless) Read(p []byte) (int, error) {
	e.n += len(p)
	return copy(p, bytes.Repeat([]byte("x"), len(p))), nil
}

func TestEndlessTokenIsRefused(t *testing.T) {
	for _, start := range []string{"<graphml><!--", "<graphml><graph><node id='", "<graphml><key id='k'/><graph><node id='a'><data key='k'>", "~id\n\"",
		`{"id":"a","properties":{"p":"`, `{"id":"a","outE":{"`} {
		var rest endless
		_, err := readAll(io.MultiReader(strings.NewReader(start), &rest))
		require.ErrorContains(t, err, "longer than the limit")
		require.Less(t, rest.n, maxElementBytes+1<<20)
	}
}

func TestLimitIsForEachElement(t *testing.T) {
	node := "<node id='a'><desc>" + strings.Repeat("x", 1<<20) + "</desc></node>"
	got, err := readAll(strings.NewReader(document("", strings.Repeat(node, 9))))
	require.NoError(t, err)
	require.Len(t, got, 9)
}

// Whatever is read either survives an export or holds text that XML cannot.
func FuzzRead(f *testing.F) {
	for _, c := range readable {
		f.Add(c.file)
	}
	f.Add(janusGraph)
	f.Fuzz(func(t *testing.T, file string) {
		elements, err := readAll(strings.NewReader(file))
		if err != nil {
			require.Regexp(t, `^line \d+: `, err.Error())
		}
		exported, err := export(elements, elements)
		if err != nil {
			require.Regexp(t, "XML 1.0|RFC 3339", err.Error())
			return
		}
		for i := range elements {
			elements[i].Space, elements[i].ToSpace = "", "" // a graph has one space of ids
		}
		requireHolds(t, exported, elements)
	})
}
