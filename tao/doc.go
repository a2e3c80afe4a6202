// Package tao is the object and association API, after Facebook's TAO, and the graph
// cache that serves it. An object is a vertex of the tenant's graph, and an association
// is an edge.
//
// [API] is the same for a program that embeds the store (taograph.Open) and for one that
// talks to a server (client.Dial). Each call goes to the tenant that its context names
// (tenant.With), or to the default one.
//
// Reads come from the cache. They always show the writes made through the same API value,
// and those of other processes within a moment. To be sure of one of those, pass its
// token or ask for a strong read: see [Consistency].
//
// This package only declares the API. The package service beneath it runs the calls, with the cache.
package tao
