package gen

import (
	"cmp"
	"slices"
)

// PageLength is the number of posts on a page of a timeline.
const PageLength = 20

// Social is the data of a social app. Readers, authors and posts are each numbered from 0.
type Social struct {
	Readers []Reader
	Posts   []Post // newest first
}

// Reader is a user whose timeline is read.
type Reader struct {
	Follows, Muted []int64 // authors
	Likes          []int64 // posts
	// Timeline is the right first page.
	Timeline []Shown
}

// Post is what an author wrote.
type Post struct {
	ID, Author, Time, Likes int64
	Data                    string
}

// Shown is a post on a reader's timeline.
type Shown struct {
	Post
	Liked bool
}

// Social returns data with a post for each of g's vertices, in which each reader follows so many authors.
func (g *Graph) Social(follows int) *Social {
	const postsPerAuthor, postsPerReader, followsPerMute, likes, seen = 10, 200, 20, 50, 200
	r := g.random("social")
	authors := make([]int64, max(len(g.Vertices)/postsPerAuthor, 2*follows))
	for i := range authors {
		authors[i] = int64(i)
	}
	s := &Social{Readers: make([]Reader, max(len(g.Vertices)/postsPerReader, 10)), Posts: make([]Post, len(g.Vertices))}
	activity := newPopularity(r, authors, vertexSkew)
	wrote := make([][]int64, len(authors))
	for i, v := range g.Vertices {
		p := Post{ID: int64(i), Author: activity.draw(r), Time: now - int64(i+1)*(year/int64(len(s.Posts))), Data: v.Data}
		s.Posts[i], wrote[p.Author] = p, append(wrote[p.Author], p.ID)
	}
	timelines := make([][]int64, len(s.Readers))
	for i := range s.Readers {
		reader := &s.Readers[i]
		for _, author := range r.Perm(len(authors))[:follows] {
			reader.Follows = append(reader.Follows, int64(author))
		}
		// The noisiest are the ones that get muted.
		slices.SortStableFunc(reader.Follows, func(a, b int64) int { return cmp.Compare(len(wrote[b]), len(wrote[a])) })
		reader.Muted = reader.Follows[:follows/followsPerMute]
		var posts []int64
		for _, author := range reader.Follows[len(reader.Muted):] {
			posts = append(posts, wrote[author]...)
		}
		slices.Sort(posts)
		timelines[i] = posts[:min(PageLength, len(posts))]
		recent := r.Perm(min(seen, len(posts)))
		for _, at := range recent[:len(recent)*likes/seen] {
			reader.Likes = append(reader.Likes, posts[at])
			s.Posts[posts[at]].Likes++
		}
	}
	for i, posts := range timelines {
		reader := &s.Readers[i]
		for _, id := range posts {
			reader.Timeline = append(reader.Timeline, Shown{s.Posts[id], slices.Contains(reader.Likes, id)})
		}
	}
	return s
}
