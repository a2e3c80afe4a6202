package atlas

import (
	"cmp"
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/internal/fault"
)

// kind is one of the glossary's three types of entity.
type kind struct {
	typeName, noun string
	// list is the attribute by which a glossary or a category holds those of this kind.
	list       string
	attributes []string
	// links are the relationship attributes that a request sets, besides the anchor and the parent.
	links           []string
	unnamed, exists code
}

var termRelations = []string{
	"seeAlso", "synonyms", "antonyms", "preferredTerms", "preferredToTerms", "replacementTerms", "replacedBy",
	"translationTerms", "translatedTerms", "isA", "classifies", "validValues", "validValuesFor",
}

var (
	glossary = &kind{
		typeName: "AtlasGlossary", noun: "glossary", unnamed: unnamedGlossary, exists: glossaryExists,
		attributes: []string{"shortDescription", "longDescription", "additionalAttributes", "language", "usage"},
	}
	term = &kind{
		typeName: "AtlasGlossaryTerm", noun: "term", list: "terms", unnamed: unnamedTerm, exists: termExists,
		attributes: []string{"shortDescription", "longDescription", "additionalAttributes", "abbreviation", "usage", "examples"},
		links:      append([]string{"categories"}, termRelations...),
	}
	category = &kind{
		typeName: "AtlasGlossaryCategory", noun: "category", list: "categories", unnamed: unnamedCategory, exists: categoryExists,
		attributes: []string{"shortDescription", "longDescription", "additionalAttributes"},
		links:      []string{"terms", "childrenCategories"},
	}
)

// item is a glossary, a term or a category, as the glossary's routes write it.
type item struct {
	GUID string `json:"guid"`
	itemAttributes
	Classifications  []catalog.Classification `json:"classifications,omitempty"`
	AssignedEntities []catalog.Ref            `json:"assignedEntities,omitempty"`

	Anchor           link   `json:"anchor,omitzero"`
	Parent           link   `json:"parentCategory,omitzero"`
	Children         []link `json:"childrenCategories,omitempty"`
	Terms            []link `json:"terms,omitempty"`
	Categories       []link `json:"categories,omitempty"`
	SeeAlso          []link `json:"seeAlso,omitempty"`
	Synonyms         []link `json:"synonyms,omitempty"`
	Antonyms         []link `json:"antonyms,omitempty"`
	PreferredTerms   []link `json:"preferredTerms,omitempty"`
	PreferredToTerms []link `json:"preferredToTerms,omitempty"`
	ReplacementTerms []link `json:"replacementTerms,omitempty"`
	ReplacedBy       []link `json:"replacedBy,omitempty"`
	TranslationTerms []link `json:"translationTerms,omitempty"`
	TranslatedTerms  []link `json:"translatedTerms,omitempty"`
	IsA              []link `json:"isA,omitempty"`
	Classifies       []link `json:"classifies,omitempty"`
	ValidValues      []link `json:"validValues,omitempty"`
	ValidValuesFor   []link `json:"validValuesFor,omitempty"`
}

type itemAttributes struct {
	QualifiedName    string            `json:"qualifiedName"`
	Name             string            `json:"name"`
	ShortDescription string            `json:"shortDescription,omitempty"`
	LongDescription  string            `json:"longDescription,omitempty"`
	Language         string            `json:"language,omitempty"`
	Usage            string            `json:"usage,omitempty"`
	Abbreviation     string            `json:"abbreviation,omitempty"`
	Examples         []string          `json:"examples,omitempty"`
	Additional       map[string]string `json:"additionalAttributes,omitempty"`
}

// lists returns the lists of links, by the names of their relationship attributes.
func (it *item) lists() map[string]*[]link {
	return map[string]*[]link{
		"childrenCategories": &it.Children, "terms": &it.Terms, "categories": &it.Categories,
		"seeAlso": &it.SeeAlso, "synonyms": &it.Synonyms, "antonyms": &it.Antonyms,
		"preferredTerms": &it.PreferredTerms, "preferredToTerms": &it.PreferredToTerms,
		"replacementTerms": &it.ReplacementTerms, "replacedBy": &it.ReplacedBy,
		"translationTerms": &it.TranslationTerms, "translatedTerms": &it.TranslatedTerms,
		"isA": &it.IsA, "classifies": &it.Classifies, "validValues": &it.ValidValues, "validValuesFor": &it.ValidValuesFor,
	}
}

// link is a relationship to another item. It has one of the first three guids.
type link struct {
	GlossaryGUID string `json:"glossaryGuid,omitzero"`
	TermGUID     string `json:"termGuid,omitzero"`
	CategoryGUID string `json:"categoryGuid,omitzero"`
	ParentGUID   string `json:"parentCategoryGuid,omitzero"`
	RelationGUID string `json:"relationGuid,omitzero"`
	DisplayText  string `json:"displayText,omitzero"`
	linkAttributes
}

type linkAttributes struct {
	Description string `json:"description,omitzero"`
	Status      string `json:"status,omitzero"`
	Expression  string `json:"expression,omitzero"`
	Steward     string `json:"steward,omitzero"`
	Source      string `json:"source,omitzero"`
}

func (l link) guid() string { return cmp.Or(l.GlossaryGUID, l.TermGUID, l.CategoryGUID) }

func activeRefs(e catalog.Entity, attribute string) []catalog.Ref {
	return only(e.RelationshipAttributes[attribute].Items, func(r catalog.Ref) bool { return r.RelationshipStatus != catalog.Deleted })
}

func linksOf(e catalog.Entity, attribute string) ([]link, error) {
	var links []link
	for _, ref := range activeRefs(e, attribute) {
		l := link{RelationGUID: ref.RelationshipGUID, DisplayText: ref.DisplayText}
		switch ref.TypeName {
		case glossary.typeName:
			l.GlossaryGUID = ref.GUID
		case category.typeName:
			l.CategoryGUID = ref.GUID
		default:
			l.TermGUID = ref.GUID
		}
		if attribute == "childrenCategories" {
			l.ParentGUID = e.GUID
		}
		if ref.RelationshipAttributes != nil {
			if err := ref.RelationshipAttributes.Attributes.Unmarshal(&l.linkAttributes); err != nil {
				return nil, err
			}
		}
		links = append(links, l)
	}
	return links, nil
}

func itemOf(e catalog.Entity) (item, error) {
	it := item{GUID: e.GUID, Classifications: e.Classifications, AssignedEntities: activeRefs(e, "assignedEntities")}
	var anchors, parents []link
	lists := it.lists()
	lists["anchor"] = &anchors
	lists["parentCategory"] = &parents
	err := e.Attributes.Unmarshal(&it.itemAttributes)
	for attribute, list := range lists {
		if err == nil {
			*list, err = linksOf(e, attribute)
		}
	}
	it.Anchor, it.Parent = cmp.Or(anchors...), cmp.Or(parents...)
	return it, err
}

const itemsAtOnce = 1000

// load reads items of this kind, in the order asked.
func (k *kind) load(q *request, guids ...string) ([]item, error) {
	items := make([]item, 0, len(guids))
	for chunk := range slices.Chunk(guids, itemsAtOnce) {
		found, err := q.get(catalog.Get{Refs: byGUID(chunk...)})
		if err != nil {
			return nil, err
		}
		for _, e := range found.Entities {
			if err := k.checkIs(e.GUID, e.TypeName, e.Status); err != nil {
				return nil, err
			}
			it, err := itemOf(e)
			if err != nil {
				return nil, err
			}
			items = append(items, it)
		}
	}
	return items, nil
}

func (k *kind) loadOne(q *request, guid string) (item, error) {
	items, err := k.load(q, guid)
	if err != nil {
		return item{}, err
	}
	return items[0], nil
}

// header is for where the links are not needed, since a glossary may have very many.
func (k *kind) header(q *request, guid string) (catalog.Header, error) {
	found, err := q.get(catalog.Get{Refs: byGUID(guid), Headers: true})
	if err != nil {
		return catalog.Header{}, err
	}
	h := found.Headers[0]
	return h, k.checkIs(h.GUID, h.TypeName, h.Status)
}

func (k *kind) checkIs(guid, typeName string, status catalog.Status) error {
	if typeName != k.typeName || status == catalog.Deleted {
		return noGUID.errorf("no %s has the guid %s", k.noun, fault.Quote(guid))
	}
	return nil
}
