package atlas

import (
	"math"
	"strconv"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
)

const auditPage = 200

type auditEvent struct {
	EntityID  string `json:"entityId"`
	Timestamp int64  `json:"timestamp"`
	User      string `json:"user"`
	Action    string `json:"action"`
	// Details is the text of a JSON object.
	Details string `json:"details"`
	// EventKey is the guid, a colon, and the event's number, counted from the oldest.
	EventKey string `json:"eventKey"`
	Type     string `json:"type"`
}

func audit(q *request) ([]auditEvent, error) {
	p, guid := &q.params, q.names.guid
	count, skip, action := p.number("count", 100), p.number("offset", 0), strings.ToUpper(p.Get("auditAction"))
	p.choice("sortBy", "TIMESTAMP")
	p.choice("sortOrder", "DESC", "DESCENDING")
	next := int64(math.MaxInt64) // the number of the newest event that is still wanted
	if key := p.Get("startKey"); key != "" {
		var err error
		if next, err = strconv.ParseInt(strings.TrimPrefix(key, guid+":"), 10, 64); err != nil {
			p.refuse("startKey", "the eventKey of one of this entity's events")
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	var events []auditEvent
	for offset := 0; len(events) < count && next > 0; {
		trail, err := q.catalog.Audit(q.ctx, catalog.Audit{GUID: guid, Offset: offset, Limit: auditPage})
		if err != nil || len(trail.Events) == 0 {
			return events, err
		}
		for i, e := range trail.Events {
			number := trail.Total - int64(offset+i)
			if number > next || len(events) == count {
				continue
			}
			next = number - 1
			if action != "" && e.Action != action {
				continue
			}
			if skip > 0 {
				skip--
				continue
			}
			details, err := graph.MarshalProps(struct {
				Names  []string      `json:"names,omitzero"`
				Before catalog.Props `json:"before,omitzero"`
				After  catalog.Props `json:"after,omitzero"`
			}{e.Names, e.Before, e.After})
			if err != nil {
				return nil, err
			}
			key := guid + ":" + strconv.FormatInt(number, 10)
			events = append(events, auditEvent{guid, e.Timestamp, e.User, e.Action, details.String(), key, "ENTITY_AUDIT_V2"})
		}
		offset = int(trail.Total - next)
	}
	return events, nil
}
