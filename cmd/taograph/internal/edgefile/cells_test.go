package edgefile_test

import (
	"strings"
	"testing"
	_ "time/tzdata"
)

func timeCase(text string, o options, want string) fileCase {
	return fileCase{name: text, in: "from;to;date\na;b;" + text + "\n", o: o, want: want}
}

func TestTimes(t *testing.T) {
	var cases []fileCase
	for want, texts := range map[string][]string{
		"2023-11-14T22:13:20Z": {
			"1700000000", "1700000000000", "1700000000000000", "1700000000000000000", "2023-11-14T22:13:20Z", "2023-11-14 22:13:20",
			"2023-11-14T22:13:20.000+0000", "2023-11-15T03:43:20+05:30", "2023-11-14 23:13:20+01", "2023-11-14 22:13:20 UTC", "20231114T221320Z",
		},
		"2023-11-14T22:13:20.123456Z": {"1700000000.123456", "1700000000123.456", "2023-11-14T22:13:20,123456Z"},
		"2023-11-14T00:00:00Z":        {"2023-11-14", "2023/11/14", "14 Nov 2023", "November 14, 2023"},
		"1970-01-01T00:00:00Z":        {"0"},
		"1969-12-31T23:59:58.5Z":      {"-1.5"},
	} {
		for _, text := range texts {
			cases = append(cases, timeCase(text, options{}, "a>b@"+want))
		}
	}
	checkReads(t, append(cases,
		timeCase("", options{}, "a>b"),
		timeCase("01/02/2024", options{DateOrder: "dmy"}, "a>b@2024-02-01T00:00:00Z"),
		timeCase("1/2/2024 3:04 PM", options{DateOrder: "mdy"}, "a>b@2024-01-02T15:04:00Z"),
		timeCase("20240102", options{DateOrder: "ymd"}, "a>b@2024-01-02T00:00:00Z"),
		timeCase("1500", options{TimeUnit: "ms"}, "a>b@1970-01-01T00:00:01.5Z"),
		timeCase("2024-07-01 12:00", options{Zone: "Europe/Berlin"}, "a>b@2024-07-01T10:00:00Z"),
		timeCase("2024-07-01 12:00 UTC", options{Zone: "Europe/Berlin"}, "a>b@2024-07-01T12:00:00Z"),
		fileCase{name: "cut by spaces", in: "from to time\na b 2024-01-02 03:04:05\n", want: "a>b@2024-01-02T03:04:05Z"},
		fileCase{name: "not times", in: "from,to,candidate,travel_time\na,b,1,2\n", want: `a>b{"candidate":1,"travel_time":2}`},
	))
	checkRefusals(t, []fileCase{
		timeCase("01/02/2024", options{}, "line 2...--date-order dmy"),
		timeCase("20240102", options{}, "line 2...--date-order ymd"),
		timeCase("45293.5", options{}, "line 2...day number"),
		timeCase("50000000000", options{}, "line 2...--time-unit"),
		timeCase("1.27878E+12", options{}, "line 2...rounded"),
		timeCase("2024-02-30", options{}, "line 2...not a time"),
		timeCase("2024-01-02 03:04:05 CST", options{}, "line 2...not a time"),
		timeCase("1700000000000", options{TimeUnit: "s"}, "line 2...9999"),
		timeCase("99999999999999999999", options{}, "line 2...9999"),
		timeCase("1", options{Zone: "Mars"}, "--time-zone"),
		timeCase("2", options{TimeUnit: "days"}, "--time-unit"),
	})
}

func TestProperties(t *testing.T) {
	var cases []fileCase
	for text, want := range map[string]string{
		"0": `0`, "-1.50": `-1.50`, "2e-3": `2e-3`, "true": `true`, "FALSE": `false`,
		"18446744073709551615": `18446744073709551615`, "-9223372036854775808": `-9223372036854775808`,
		"18446744073709551616": `"18446744073709551616"`, "12e999": `"12e999"`,
		"007": `"007"`, "+1": `"+1"`, ".5": `".5"`, "NaN": `"NaN"`, "null": `"null"`, `<a\b>`: `"<a\\b>"`,
	} {
		cases = append(cases, fileCase{name: text, in: "from,to,p,empty\na,b," + text + ",\n", want: `a>b{"p":` + want + "}"})
	}
	nested := func(depth int) string { return strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth) }
	largest := strings.Repeat("x", 64<<10-len(`{"p":""}`))
	const withProps = "from\tto\tprops\tw\na\tb\t"
	checkReads(t, append(cases,
		fileCase{name: "merged", in: withProps + "{ \"x\": [1, 2] }\t3\n", want: `a>b{"w":3,"x":[1,2]}`},
		fileCase{name: "empty object", in: withProps + "{}\t3\n", want: `a>b{"w":3}`},
		fileCase{name: "deepest", in: withProps + nested(64) + "\t\n", want: "a>b" + nested(64)},
		fileCase{name: "largest", in: "from,to,p\na,b," + largest, want: `a>b{"p":"` + largest + `"}`},
	))
	checkRefusals(t, []fileCase{
		{name: "not an object", in: withProps + "[1]\t\n", want: "line 2...JSON object"},
		{name: "broken", in: withProps + "{x}\t\n", want: "line 2...JSON object"},
		{name: "clash", in: withProps + "{\"w\":1}\t2\n", want: "line 2...also the name of a column"},
		{name: "too deep", in: withProps + nested(65) + "\t\n", want: "line 2...64"},
		{name: "too large", in: "from,to,p\na,b,x" + largest, want: "line 2...64 KiB"},
	})
}
