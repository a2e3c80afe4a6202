package calls

import (
	"cmp"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

// These are the parts of a tao.Result that the calls of Data reply with.
type (
	token struct {
		Token tao.Token `json:"token"`
	}
	updated struct {
		Token  tao.Token `json:"token"`
		Values tao.Props `json:"values,omitzero"`
	}
	addedAssoc struct {
		Token   tao.Token `json:"token"`
		Created bool      `json:"created"`
		Key     string    `json:"key,omitzero"`
	}
	deletedAssoc struct {
		Token   tao.Token `json:"token"`
		Deleted bool      `json:"deleted"`
	}
	addedObject struct {
		ID    string    `json:"id"`
		Token tao.Token `json:"token"`
	}
	deletedObject struct {
		Token   tao.Token `json:"token"`
		Deleted bool      `json:"deleted"`
		Job     string    `json:"job,omitzero"`
	}
	startedJob struct {
		Token tao.Token `json:"token"`
		Job   string    `json:"job,omitzero"`
	}
	assocs struct {
		Assocs []tao.Assoc `json:"assocs"`
	}
	count struct {
		Count int64 `json:"count"`
	}
	object struct {
		Object tao.Object `json:"object"`
	}
	path struct {
		Path []string `json:"path"`
	}
)

func tokenOf(r tao.Result) token                 { return token{r.Token} }
func updatedOf(r tao.Result) updated             { return updated{r.Token, r.Values} }
func addedAssocOf(r tao.Result) addedAssoc       { return addedAssoc{r.Token, r.Created, r.Key} }
func deletedAssocOf(r tao.Result) deletedAssoc   { return deletedAssoc{r.Token, r.Deleted} }
func addedObjectOf(r tao.Result) addedObject     { return addedObject{r.ID, r.Token} }
func deletedObjectOf(r tao.Result) deletedObject { return deletedObject{r.Token, r.Deleted, r.Job} }
func startedJobOf(r tao.Result) startedJob       { return startedJob{r.Token, r.Job} }
func assocsOf(r tao.Result) assocs               { return assocs{r.Assocs} }
func pageOf(r tao.Result) tao.Page               { return r.Page }
func countOf(r tao.Result) count                 { return count{r.Count} }
func objectOf(r tao.Result) object               { return object{r.Object} }
func foundOf(r tao.Result) graph.Found {
	return graph.Found{Vertices: r.Objects, NextCursor: r.NextCursor}
}
func traversedOf(r tao.Result) graph.Traversed { return *cmp.Or(r.Traversed, &graph.Traversed{}) }
func rankedOf(r tao.Result) graph.Ranked       { return *cmp.Or(r.Ranked, &graph.Ranked{}) }
func pathOf(r tao.Result) path                 { return path{r.Path} }

// ReplyTo returns the reply that HTTP gives to a call with this result.
func ReplyTo(call tao.Call, r tao.Result) any { return rowOf(call).reply(call, r) }
