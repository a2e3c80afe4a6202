package health

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAMemberMustServeInEveryView(t *testing.T) {
	as := func(state string) *view { return &view{Nodes: []node{{Addr: "a:1", State: state}}} }
	for _, c := range []struct {
		views []*view
		want  Member
	}{
		{[]*view{as("serving"), as("serving")}, Member{}},
		{[]*view{as("unreachable"), as("serving")}, Member{Fault: "is unreachable"}},
		{[]*view{as("adrift")}, Member{Fault: "is adrift", Adrift: true}},
		{[]*view{{}, as("serving")}, Member{Fault: "has not joined the cluster"}},
		{[]*view{{}, {}}, Member{Fault: "has not joined the cluster", Idle: true}},
		{nil, Member{}}, // if nobody can be asked, nobody is taken for idle
	} {
		var m Member
		m.checkViews("a:1", c.views)
		assert.Equal(t, c.want, m)
	}
}
