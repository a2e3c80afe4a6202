package testdb

import "testing"

func TestMain(m *testing.M) { Main(m) }

func TestSmoke(t *testing.T) {
	for _, u := range []string{MySQL(t), MariaDB(t)} {
		var v string
		if err := SQL(t, NewProxy(t, u).URL()).QueryRow("select version()").Scan(&v); err != nil {
			t.Fatal(err)
		}
		t.Log(v)
	}
}
