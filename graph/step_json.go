package graph

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/internal/fault"
)

// UnmarshalJSONFrom implements json.UnmarshalerFrom. It lets except hold a list, as well as the name of a set.
func (s *Step) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	type fields Step // without this method
	var step struct {
		fields
		Except setOrList `json:"except"`
	}
	if err := json.UnmarshalDecode(d, &step); err != nil {
		return err
	}
	*s = Step(step.fields)
	s.Except = step.Except.set
	if step.Except.list != nil && s.ExceptList != nil {
		return fault.Invalid.Errorf("a step has one of except and except_list")
	}
	if step.Except.list != nil {
		s.ExceptList = step.Except.list
	}
	return nil
}

type setOrList struct {
	set  string
	list *ListName
}

func (v *setOrList) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	switch d.PeekKind() {
	case '{':
		return json.UnmarshalDecode(d, &v.list)
	case '"', 'n', 0:
		return json.UnmarshalDecode(d, &v.set)
	}
	return fault.Invalid.Errorf(`it must be the name of a set, or one list as {"from": ID, "type": TYPE}`)
}
