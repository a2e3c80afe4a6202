package manual

import "github.com/taograph/taograph/tao"

// docs/pages.md
func _(api tao.API) {
	include := &tao.Include{Object: flag, Counts: texts, Linked: lists}
	use(
		tao.AssocRange{Except: lists, ToWhere: props, Include: include, Budget: number},
		tao.AssocTimeRange{Except: lists, ToWhere: props, Include: include, Budget: number},
		tao.AssocCount{Except: lists, ToWhere: props, Budget: number},
		tao.AssocUnion{Except: lists, ToWhere: props, Include: include, Budget: number, Count: flag},
		tao.AssocDifference{Except: lists, ToWhere: props, Include: include, Budget: number, Count: flag},
	)
	both := reply(api.AssocIntersect(ctx, tao.AssocIntersect{Except: lists, ToWhere: props, Include: include, Budget: number, Count: flag}))
	are[int64](&both.Count)
	feed := reply(api.AssocFeed(ctx, tao.AssocFeed{ExceptVia: lists, Except: lists, ToWhere: props, Include: include, Budget: number}))
	a := &feed.Assocs[0]
	are[*tao.Included](&a.Included)
	are[*tao.Object](&a.Object)
	are[map[string]int64](&a.Counts)
	are[[]bool](&a.Linked)
}
