package meta

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/jonboulle/clockwork"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tenant"
)

const (
	// secretPrefix lets people and scanners recognise a key that has leaked.
	secretPrefix = "tgk_"
	idBytes      = 8
	maxKeyName   = 100
	// maxKeys is for one tenant, whose admin could otherwise fill the memory of every process.
	maxKeys = 1000

	minSecret, maxSecret = 32, 256
)

// digest is a plain SHA-256: a secret is long and random, so there is no guessing to slow down.
type digest [sha256.Size]byte

func (d digest) id() string { return hex.EncodeToString(d[:idBytes]) }

func hash(secret string) digest { return sha256.Sum256([]byte(secret)) }

// CreateKey makes a key. From then on, for good, every call to a server needs one.
func (r *Registry) CreateKey(ctx context.Context, s tenant.KeySpec) (tenant.Key, error) {
	if s.Role != tenant.Operator {
		s.Tenant = cmp.Or(s.Tenant, tenant.Default)
	}
	if err := checkKey(s, r.clock.Now()); err != nil {
		return tenant.Key{}, err
	}
	secret := secretPrefix + strings.ToLower(rand.Text())
	key, err := r.addKey(ctx, s, secret)
	if err != nil {
		return tenant.Key{}, err
	}
	key.Secret = secret
	return key, nil
}

func checkKey(s tenant.KeySpec, now time.Time) error {
	switch {
	case rank(s.Role) == 0:
		return fault.Invalid.Errorf("the role %s is not read, write, admin or operator", fault.Quote(string(s.Role)))
	case len(s.Name) > maxKeyName || !utf8.ValidString(s.Name) || strings.ContainsFunc(s.Name, unicode.IsControl):
		return fault.Invalid.Errorf("a key's name is one line of up to %d bytes", maxKeyName)
	case !s.Expires.IsZero() && !s.Expires.After(now):
		return fault.Invalid.Errorf("the key would have expired already, at %s: give a later time", s.Expires.UTC().Format(time.RFC3339))
	case s.Role != tenant.Operator:
		return checkName(s.Tenant)
	case s.Tenant != "":
		return fault.Invalid.Errorf("an operator key belongs to no tenant: leave the tenant out, or make an admin key")
	}
	return nil
}

// Bootstrap makes a secret of the operator's choosing an operator key, unless it has been a key before.
// So one that was revoked stays revoked.
func (r *Registry) Bootstrap(ctx context.Context, secret string) (tenant.Key, error) {
	unprintable := func(c rune) bool { return c <= ' ' || c > '~' }
	if len(secret) < minSecret || len(secret) > maxSecret || strings.ContainsFunc(secret, unprintable) {
		return tenant.Key{}, fault.Invalid.Errorf("a bootstrap key is %d to %d printable ASCII characters without spaces: "+
			"make one with openssl rand -hex 32", minSecret, maxSecret)
	}
	if known := r.view.Load().keys[hash(secret).id()]; known != nil { // so a restart needs no write, as on a full disk
		return known.Key, nil
	}
	return r.addKey(ctx, tenant.KeySpec{Role: tenant.Operator, Name: "bootstrap"}, secret)
}

func (r *Registry) addKey(ctx context.Context, s tenant.KeySpec, secret string) (key tenant.Key, err error) {
	if err := r.refresh(ctx, 0); err != nil {
		return key, err
	}
	invalid, err := r.view.Load().roomForKey(s.Tenant, r.clock)
	if err != nil {
		return key, err
	}
	rec := keyRecord{Format: format, Hash: hash(secret)}
	rec.Key = tenant.Key{ID: rec.Hash.id(), Role: s.Role, Tenant: s.Tenant, Name: s.Name, Expires: s.Expires.UTC()}
	rec.Created = timestamp(r.clock.Now())
	err = r.update(ctx, append(invalid, settingsKey, keyPrefix+rec.ID), func(e *edit) error {
		if old, err := get[keyRecord](e, keyPrefix+rec.ID); err != nil || old.ID != "" {
			key = old.Key
			return err
		}
		key = rec.Key
		if s.Tenant != "" {
			owner, err := e.existing(s.Tenant)
			if err != nil {
				return err
			}
			rec.TenantID = owner.ID
		}
		all, err := get[settings](e, settingsKey)
		all.Format = format
		all.Keyed = true
		return cmp.Or(err, put(e, settingsKey, all), put(e, keyPrefix+rec.ID, rec), e.erase(invalid))
	})
	return key, err
}

// roomForKey returns the rows to erase: a tenant's revoked and expired keys, once it has too many.
func (v *view) roomForKey(name string, c clockwork.Clock) (invalid []string, err error) {
	held := 0
	for id, k := range v.keys {
		if name != "" && k.Tenant == name {
			held++
			if k.checkValid(c) != nil {
				invalid = append(invalid, keyPrefix+id)
			}
		}
	}
	if held < maxKeys {
		return nil, nil
	}
	if held-len(invalid) >= maxKeys {
		return nil, fault.Conflict.Errorf("the tenant %s has reached the limit of %d keys: revoke some", name, maxKeys)
	}
	return invalid, nil
}

// Keys returns the keys of a tenant, or all for "", by tenant and then oldest first.
func (r *Registry) Keys(ctx context.Context, name string) (keys []tenant.Key, err error) {
	if name != "" {
		err = checkName(name)
	}
	if err := cmp.Or(err, r.refresh(ctx, 0)); err != nil {
		return nil, err
	}
	if name != "" && !r.Knows(name) {
		return nil, noTenant(name)
	}
	for _, k := range r.view.Load().keys {
		if name == "" || k.Tenant == name {
			keys = append(keys, k.Key)
		}
	}
	slices.SortFunc(keys, func(a, b tenant.Key) int {
		return cmp.Or(cmp.Compare(a.Tenant, b.Tenant), a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID))
	})
	return keys, nil
}

// RevokeKey ends a key. Unless of is empty, the keys of other tenants than that are as good as missing.
func (r *Registry) RevokeKey(ctx context.Context, id, of string) (tenant.Key, error) {
	// The message leaves the id out, since it may be a secret that was given by mistake.
	missing := fault.NotFound.Errorf("there is no key with that id: taograph key list shows the ids")
	if len(id) != hex.EncodedLen(idBytes) {
		return tenant.Key{}, missing
	}
	var rec keyRecord
	err := r.update(ctx, []string{keyPrefix + id}, func(e *edit) (err error) {
		rec, err = get[keyRecord](e, keyPrefix+id)
		if err != nil || rec.ID == "" || (of != "" && rec.Tenant != of) {
			return cmp.Or(err, missing)
		}
		if !rec.Revoked.IsZero() {
			return nil
		}
		rec.Revoked = timestamp(r.clock.Now())
		return put(e, keyPrefix+id, rec)
	})
	if err != nil {
		return tenant.Key{}, err
	}
	return rec.Key, nil
}
