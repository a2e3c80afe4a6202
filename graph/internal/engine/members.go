package engine

import (
	"crypto/sha256"
	"strings"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/kcv"
)

// The rows in which each [Cascade] is recorded.
var (
	// MembersRow has a Member for each root and id, in the column Root.Column.
	MembersRow = kcv.Row{Store: layout.SystemRows, Key: "cascade/members"}
	// QueueRow has the same column, with the id of a job, until that has followed the member's owning edges.
	QueueRow = kcv.Row{Store: layout.SystemRows, Key: "cascade/queue"}
	// HoldersRow has the id of the root for each Member that is Held, in the column Root.HolderColumn.
	HoldersRow = kcv.Row{Store: layout.SystemRows, Key: "cascade/holders"}
)

// Root is a hash of the id that a call named. Two ids would not fit in one column.
type Root string

const rootBytes = 16

// RootOf returns the Root of an id.
func RootOf(id string) Root {
	hash := sha256.Sum256([]byte(id))
	return Root(hash[:rootBytes])
}

// Column returns that of a member in MembersRow and QueueRow.
func (r Root) Column(member string) string { return string(r) + member }

// Columns returns up to limit of those, from that of an id on. No id has the byte ff.
func (r Root) Columns(from string, limit int) kcv.Slice {
	return kcv.Slice{Start: r.Column(from), End: r.Column("\xff"), Limit: limit}
}

// SplitColumn undoes Root.Column.
func SplitColumn(column string) (_ Root, member string) {
	n := min(rootBytes, len(column))
	return Root(column[:n]), column[n:]
}

// HolderColumn returns that of a member in HoldersRow.
func (r Root) HolderColumn(member string) string { return member + "\x00" + string(r) }

// HolderColumns returns up to limit of those of a member, whatever their roots.
func HolderColumns(member string, limit int) kcv.Slice {
	return kcv.Slice{Start: member + "\x00", End: member + "\x01", Limit: limit}
}

// SplitHolderColumn undoes Root.HolderColumn.
func SplitHolderColumn(column string) (_ Root, member string) {
	member, root, _ := strings.Cut(column, "\x00")
	return Root(root), member
}

// MemberState is what a root's job has done to a member. The numbers are stored.
type MemberState byte

// The states of a Member.
const (
	NoMember MemberState = iota
	Held                 // it stays hidden until the root releases it
	Released             // its edges may have to come back
	Erased               // it is being deleted or purged
)

// MemberStateOf returns the state in which a kind of job leaves the members that it is for.
func MemberStateOf(jobKind string) MemberState {
	switch jobKind {
	case HideJob:
		return Held
	case UnhideJob:
		return Released
	}
	return Erased
}

// Member is the record of an id that a root has taken.
type Member struct {
	State MemberState
	Job   string // the last to change it
}

// DecodeMember reads a column of MembersRow.
func DecodeMember(stored string) Member {
	if stored == "" {
		return Member{}
	}
	return Member{MemberState(stored[0]), stored[1:]}
}

// TakenBy reports whether a job has found that its root owns the member.
func (m Member) TakenBy(job string) bool { return m.Job == job && m.State != Released }

func (d *Draft) member(root Root, id string) Member {
	stored, _ := d.Row(MembersRow).Get(root.Column(id))
	return DecodeMember(stored)
}
