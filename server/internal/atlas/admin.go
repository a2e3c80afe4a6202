package atlas

import "github.com/taograph/taograph/catalog"

// about is what the clients ask for to learn whether a server is up.
type about struct {
	Name        string `json:",omitzero"`
	Version     string `json:",omitzero"`
	Description string `json:",omitzero"`
	Status      string `json:",omitzero"`
}

func version(*request) (about, error) {
	return about{Name: "taograph", Version: "2.0.0", Description: "A data catalogue that serves Apache Atlas's v2 REST API"}, nil
}

func status(*request) (about, error) { return about{Status: "ACTIVE"}, nil }

type sessionInfo struct {
	UserName string   `json:"userName"`
	Groups   []string `json:"groups"`
}

func session(q *request) (sessionInfo, error) { return sessionInfo{UserName: catalog.User(q.ctx)}, nil }

func purge(q *request) (mutations, error) {
	guids, err := decode[[]string](q)
	if err != nil {
		return mutations{}, err
	}
	done, err := q.catalog.Purge(q.ctx, catalog.Purge{GUIDs: guids})
	return report(done), err
}
