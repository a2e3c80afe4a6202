package service_test

import (
	"os"
	"testing"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/service"
	"github.com/taograph/taograph/graph"
)

// formatOne restores what the first release stored of signups > users > staging > mail, each made at
// minute 10. users.email was tagged, mail.email described by a person, and users and staging deleted.
// An event dated 2099 made frozen from wrong.
func formatOne(t *testing.T) *fixture {
	f := embedded(t)
	file, err := os.Open("../testdata/format-1.backup")
	f.ok(err)
	defer file.Close()
	_, err = f.db.Restore(f.ctx, file, graph.RestoreOptions{})
	f.ok(err)
	f.API = service.NewInSteps(f.db.Service(), 4)
	return f
}

func TestTheFirstReadGivesBackTagsThatDeletionsTook(t *testing.T) {
	equal(t, "tags", formatOne(t).tagged(), []string{"mail.email@ns"})
}

func TestWhatFormatOneDeletedReturns(t *testing.T) {
	f := formatOne(t)
	f.ingest(copyEvent(11, "signups", "users"))
	equal(t, "tags", f.tagged(), []string{"mail.email@ns", "users.email@ns"})
}

func TestAToolStillUpdatesWhatItWroteInFormatOne(t *testing.T) {
	f := formatOne(t)
	call := catalog.Upsert{Sync: true}
	for _, name := range []string{"id", "email"} {
		a := attributes{QualifiedName: "mail." + name + "@ns", Name: name, Description: "New"}
		call.Entities = append(call.Entities, catalog.Entity{TypeName: "dataset_column", Attributes: a.props()})
	}
	_, err := f.Upsert(f.ctx, call)
	f.ok(err)
	equal(t, "texts", []string{f.description("mail.id"), f.description("mail.email")}, []string{"New", "mine"})
}

func TestTheStampsOfFormatOneStillCount(t *testing.T) {
	f := formatOne(t)
	sources := func(name string) []string {
		return related(f.get(named(name+".email@ns")), "sourceColumns", catalog.Active)
	}
	described := func(minute int, name, text string) catalog.Props {
		columns := `"schema":{"fields":[{"name":"id","description":"New"},{"name":"email","description":"` + text + `"}]}`
		return datasetEvent(minute, dataset(name, columns, documentation(text)))
	}
	f.ingest(copyEvent(9, "older", "mail"), described(9, "mail", "older"))
	equal(t, "sources after older events", sources("mail"), nil)
	equal(t, "the texts then", []string{f.description("mail"), f.description("mail.id")}, []string{"By a tool", "The id"})

	f.ingest(copyEvent(11, "newer", "mail"), described(11, "mail", "newer"))
	equal(t, "sources after newer events", sources("mail"), []string{"newer.email@ns"})
	equal(t, "tags then", f.tagged(), nil)
	equal(t, "texts then", []string{f.description("mail"), f.description("mail.id"), f.description("mail.email")},
		[]string{"newer", "New", "mine"})

	f.ingest(copyEvent(1, "right", "frozen"), described(2, "frozen", "thawed"))
	equal(t, "the lineage of 2099", f.steps(catalog.Lineage{Ref: named("frozen@ns")}), []string{"make frozen>frozen", "right>make frozen"})
	equal(t, "its columns", [][]string{f.columns("frozen"), sources("frozen")}, [][]string{{"id", "email"}, {"right.email@ns"}})
	equal(t, "its text", f.description("frozen"), "thawed")
}
