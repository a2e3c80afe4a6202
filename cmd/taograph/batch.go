package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/tao"
)

type batchCmd struct {
	File string `arg:"" help:"The JSON body of the batch call, or - for standard input."`
}

func (c *batchCmd) Run(ctx context.Context, a *app) error {
	var request calls.BatchRequest
	if err := a.readBody(ctx, c.File, &request, `a batch such as {"calls":[{"object_get":{"id":"ann"}}]}`); err != nil {
		return err
	}
	reply, err := ask(ctx, a, func(s store, ctx context.Context) (calls.BatchReply, error) { return request.Run(ctx, s) })
	if unmet, ok := errors.AsType[*tao.RequirementError](err); ok {
		return fmt.Errorf("require[%d]: %w", unmet.Index, err)
	}
	if err != nil {
		return err
	}
	if err := writeJSON(a.stdout, reply); err != nil {
		return err
	}
	if i := slices.IndexFunc(reply.Results, func(o calls.Outcome) bool { return o.Err != nil }); i >= 0 {
		return fmt.Errorf("call %d: %w", i+1, reply.Results[i].Err)
	}
	return nil
}
