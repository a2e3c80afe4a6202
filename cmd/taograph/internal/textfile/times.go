package textfile

import (
	"slices"
	"strings"
	"time"
)

var plainDateLayouts = []string{
	"2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2-Jan-2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006",
}

// Times reads dates and times that are written out.
type Times struct {
	zone    *time.Location
	layouts []string
	named   *Times // for the zone that a text last named in brackets
	last    string // the layout that worked last, which nearly always works again
}

// NewTimes reads the forms that have one meaning, and the given layouts of dates. zone serves where a text names none.
func NewTimes(zone *time.Location, dates ...string) *Times {
	p := &Times{zone: zone, last: time.RFC3339}
	// A layout with seconds also reads a fraction. Zone abbreviations are left out: most mean several zones.
	for _, zone := range []string{"Z07:00", "Z0700", "Z07", "", " Z07:00", " Z0700", " UTC", " -0700 UTC"} {
		p.layouts = append(p.layouts, "20060102T150405"+zone)
		for _, clock := range []string{"T15:04:05", " 15:04:05", "T15:04", " 15:04"} {
			p.layouts = append(p.layouts, "2006-01-02"+clock+zone)
		}
	}
	for _, date := range slices.Concat(dates, plainDateLayouts) {
		for _, clock := range []string{"", " 15:04:05", " 15:04", " 3:04:05 PM", " 3:04 PM", " 15:04:05Z07:00"} {
			p.layouts = append(p.layouts, date+clock)
		}
	}
	p.layouts = append(p.layouts, time.RFC1123Z, time.RubyDate)
	return p
}

// Parse returns the time in UTC, if the text is one.
func (p *Times) Parse(text string) (time.Time, bool) {
	if strings.HasSuffix(text, "]") {
		return p.parseBracketed(text)
	}
	if t, err := p.parseAs(p.last, text); err == nil {
		return t, true
	}
	for _, layout := range p.layouts {
		if t, err := p.parseAs(layout, text); err == nil {
			p.last = layout
			return t, true
		}
	}
	return time.Time{}, false
}

// parseBracketed reads a time that ends in the name of its zone, as in 2024-01-31T09:30[Europe/Berlin].
func (p *Times) parseBracketed(text string) (time.Time, bool) {
	text, name, _ := strings.Cut(strings.TrimSuffix(text, "]"), "[")
	if p.named == nil || p.named.zone.String() != name {
		zone, err := LoadZone(name)
		if err != nil || name == "" || name == "Local" {
			return time.Time{}, false
		}
		p.named = &Times{zone: zone, layouts: p.layouts, last: p.last}
	}
	return p.named.Parse(text)
}

// LoadZone reads the name of a zone, or an offset such as +02:00. An empty name is UTC.
func LoadZone(name string) (*time.Location, error) {
	if t, err := time.Parse("Z07:00", name); err == nil {
		_, offset := t.Zone()
		return time.FixedZone(name, offset), nil
	}
	return time.LoadLocation(name)
}

func (p *Times) parseAs(layout, text string) (time.Time, error) {
	zone := p.zone
	if strings.HasSuffix(layout, "UTC") {
		zone = time.UTC
	}
	t, err := time.ParseInLocation(layout, text, zone)
	return t.UTC(), err
}
