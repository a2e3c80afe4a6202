package atlas

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/wire"
)

// code is one of Atlas's error codes. Its first number is the HTTP status.
type code string

const (
	unknownType           code = "ATLAS-400-00-00A"
	badDefinition         code = "ATLAS-400-00-011"
	badUniqueAttribute    code = "ATLAS-400-00-013"
	wrongType             code = "ATLAS-400-00-014"
	badParameters         code = "ATLAS-400-00-01A"
	unknownAttribute      code = "ATLAS-400-00-023"
	badValue              code = "ATLAS-400-00-028"
	badRequest            code = "ATLAS-400-00-029"
	badEnd                code = "ATLAS-400-00-036"
	unknownClassification code = "ATLAS-400-00-046"
	emptySearch           code = "ATLAS-400-00-047"
	notForType            code = "ATLAS-400-00-055"
	badDSL                code = "ATLAS-400-00-059"
	updateOfPropagated    code = "ATLAS-400-00-06B"
	removalOfPropagated   code = "ATLAS-400-00-06C"
	notClassified         code = "ATLAS-400-00-06D"
	noAnchor              code = "ATLAS-400-00-072"
	badPartialAttribute   code = "ATLAS-400-00-074"
	unnamedGlossary       code = "ATLAS-400-00-079"
	unnamedTerm           code = "ATLAS-400-00-07A"
	unnamedCategory       code = "ATLAS-400-00-07B"
	relatedToSelf         code = "ATLAS-400-00-07E"
	otherGlossary         code = "ATLAS-400-00-07F"
	notAssigned           code = "ATLAS-400-00-080"
	badDisplayName        code = "ATLAS-400-00-083"
	termInUse             code = "ATLAS-400-00-084"
	badLabel              code = "ATLAS-400-00-090"
	badOperator           code = "ATLAS-400-00-103"
	noTypeName            code = "ATLAS-404-00-001"
	noTypeGUID            code = "ATLAS-404-00-002"
	noResult              code = "ATLAS-404-00-004"
	noGUID                code = "ATLAS-404-00-005"
	badEntity             code = "ATLAS-404-00-007"
	noClassification      code = "ATLAS-404-00-008"
	noName                code = "ATLAS-404-00-009"
	noReference           code = "ATLAS-404-00-00A"
	noRelationship        code = "ATLAS-404-00-00C"
	badRelationship       code = "ATLAS-404-00-00D"
	typeExists            code = "ATLAS-409-00-001"
	typeInUse             code = "ATLAS-409-00-002"
	entityExists          code = "ATLAS-409-00-003"
	relationshipExists    code = "ATLAS-409-00-004"
	glossaryExists        code = "ATLAS-409-00-007"
	termExists            code = "ATLAS-409-00-009"
	categoryExists        code = "ATLAS-409-00-00A"
	notImplemented        code = "ATLAS-501-00-001"
)

var byReason = map[reason.Reason]code{
	reason.NoType:         noTypeName,
	reason.WrongType:      wrongType,
	reason.BadDefinition:  badDefinition,
	reason.TypeExists:     typeExists,
	reason.TypeInUse:      typeInUse,
	reason.NoGUID:         noGUID,
	reason.NoName:         noName,
	reason.NoReference:    noReference,
	reason.BadValue:       badValue,
	reason.NoAttribute:    unknownAttribute,
	reason.BadLabel:       badLabel,
	reason.NameTaken:      entityExists,
	reason.Classified:     badParameters,
	reason.NotClassified:  notClassified,
	reason.Inherited:      removalOfPropagated,
	reason.NotFor:         notForType,
	reason.NoRelationship: noRelationship,
	reason.Related:        relationshipExists,
	reason.BadEnd:         badEnd,
}

var byFault = map[fault.Code]code{fault.Invalid: badRequest, fault.NotFound: noResult, fault.Conflict: entityExists}

type errorReply struct {
	Code    code   `json:"errorCode"`
	Message string `json:"errorMessage"`
}

// refusal is an error whose code is already chosen.
type refusal struct {
	code code
	error
}

func (r refusal) Unwrap() error { return r.error }

func (c code) status() int {
	status, _ := strconv.Atoi(string(c[len("ATLAS-"):][:3]))
	return status
}

// errorf also gives the error a fault code, by which the host counts it.
func (c code) errorf(format string, args ...any) error {
	kind := fault.Invalid
	switch c.status() {
	case http.StatusNotFound, http.StatusNotImplemented:
		kind = fault.NotFound
	case http.StatusConflict:
		kind = fault.Conflict
	}
	return refusal{c, kind.Errorf(format, args...)}
}

// replace gives err this code if it has that cause. Atlas's code for a cause varies with the route.
func (c code) replace(cause, err error) error {
	if errors.Is(err, cause) {
		return refusal{c, err}
	}
	return err
}

func codeOf(err error) code {
	if r, ok := errors.AsType[refusal](err); ok {
		return r.code
	}
	if c, ok := byReason[reason.Of(err)]; ok {
		return c
	}
	kind := wire.CodeOf(err)
	if c, ok := byFault[kind]; ok {
		return c
	}
	return code(fmt.Sprintf("ATLAS-%d-00-001", wire.Codes[kind].HTTP))
}

func notServed(r *http.Request) error {
	return notImplemented.errorf("taograph does not serve %s: docs/atlas.md lists what it serves", fault.Quote(r.Method+" "+r.URL.Path))
}
