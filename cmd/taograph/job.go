package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/tao"
)

type jobCmd struct {
	List   jobListCmd   `cmd:"" help:"List the running jobs, and those that ended within a week."`
	Wait   jobWaitCmd   `cmd:"" help:"Wait for a job to end; fail unless it is done."`
	Cancel jobCancelCmd `cmd:"" help:"Stop an index build, a hide, an unhide or a bulk load, and undo it."`
}

type jobArgs struct {
	ID string `arg:"" help:"The job's id."`
}

type jobListCmd struct{}

func (jobListCmd) Run(ctx context.Context, a *app) error {
	jobs, err := ask(ctx, a, store.JobList)
	if err != nil {
		return err
	}
	reply := struct {
		Jobs []graph.Job `json:"jobs"`
	}{jobs}
	return a.print(reply, func() {
		for _, j := range jobs {
			a.row(jobCells(j)...)
		}
	})
}

type jobWaitCmd struct{ jobArgs }

func (c *jobWaitCmd) Run(ctx context.Context, a *app) error {
	return a.with(ctx, func(s store) error {
		job, err := a.await(ctx, s, c.ID)
		if err != nil {
			return err
		}
		return errors.Join(a.printJob(job), jobError(job))
	})
}

type jobCancelCmd struct {
	jobArgs
	waitFlag
}

func (c *jobCancelCmd) Run(ctx context.Context, a *app) error {
	return a.with(ctx, func(s store) error { return c.cancel(ctx, a, s) })
}

func (c *jobCancelCmd) cancel(ctx context.Context, a *app, s store) error {
	var job graph.Job
	const load = "load" // which undoes its own work
	undoes := func(j graph.Job) bool {
		return j.Target == job.Target && j.ID != job.ID && j.Kind != load && job.Kind != load
	}
	undoing, err := c.around(ctx, a, s, undoes, func() (err error) {
		job, err = s.JobCancel(ctx, c.ID)
		return err
	})
	if err == nil && job.Kind == load && c.waits(a) {
		job, err = a.await(ctx, s, job.ID)
	}
	if err != nil {
		return err
	}
	if undoing != "" && !c.waits(a) {
		a.note("another job undoes its work: taograph job wait " + undoing)
	}
	return a.printJob(job)
}

func (a *app) printJob(job graph.Job) error {
	reply := struct {
		Job graph.Job `json:"job"`
	}{job}
	return a.print(reply, func() { a.row(jobCells(job)...) })
}

func jobCells(j graph.Job) []string {
	cells := []string{j.ID, j.Kind, showID(j.Target), string(j.State), fmt.Sprint("scanned=", j.Scanned), fmt.Sprint("changed=", j.Changed)}
	if j.Reason != "" {
		cells = append(cells, j.Reason)
	}
	return cells
}

func jobError(j graph.Job) error {
	if j.State == graph.JobDone {
		return nil
	}
	return fmt.Errorf("the job %s (%s %s) ended as %s: %s", j.ID, j.Kind, showID(j.Target), j.State, j.Reason)
}

// waitFlag is for a command that may start a job.
type waitFlag struct {
	Wait bool `help:"Wait for the job that this starts. With --store it always does."`
}

// waits is true with --store, where nothing else may be there to carry a job on.
func (f waitFlag) waits(a *app) bool { return f.Wait || a.Store != "" }

// finish waits for a job, if there is one and the command is to.
func (f waitFlag) finish(ctx context.Context, a *app, s store, id string) error {
	if id == "" || !f.waits(a) {
		return nil
	}
	job, err := a.await(ctx, s, id)
	if err != nil {
		return fmt.Errorf("%w; the job is stored, and goes on with: taograph job wait %s", err, id)
	}
	return jobError(job)
}

// start is [app.do] for a call whose result may name a job.
func (f waitFlag) start(ctx context.Context, a *app, call tao.Call, text func(tao.Result)) error {
	return a.with(ctx, func(s store) error {
		result, err := s.Do(ctx, call)
		if err == nil {
			err = f.finish(ctx, a, s, result.Job)
		}
		if err != nil {
			return err
		}
		return a.print(calls.ReplyTo(call, result), func() { text(result) })
	})
}

// around is for a call that does not name the jobs that it starts. It finishes those that match,
// unless they had ended before it, and returns the id of the newest.
func (f waitFlag) around(ctx context.Context, a *app, s store, match func(graph.Job) bool, call func() error) (newest string, err error) {
	before, err := s.JobList(ctx)
	if err != nil {
		return "", err
	}
	if err := call(); err != nil {
		return "", err
	}
	after, err := s.JobList(ctx)
	for _, j := range slices.Backward(after) {
		ended := func(old graph.Job) bool { return old.ID == j.ID && old.State != graph.JobRunning }
		if err == nil && match(j) && !slices.ContainsFunc(before, ended) {
			newest, err = j.ID, f.finish(ctx, a, s, j.ID)
		}
	}
	return newest, err
}

// await returns a job once it has ended. Meanwhile it shows its progress on a terminal.
func (a *app) await(ctx context.Context, s store, id string) (job graph.Job, err error) {
	bar, ended := a.newProgress(-1, inItems), make(chan struct{})
	if !bar.shown() {
		return s.JobWait(ctx, id)
	}
	defer bar.clear()
	go func() {
		defer close(ended)
		job, err = s.JobWait(ctx, id)
	}()
	for tick := time.Tick(time.Second / 2); ; {
		select {
		case <-ended:
			return job, err
		case <-tick:
		}
		jobs, _ := s.JobList(ctx) // JobWait reports what is wrong
		if i := slices.IndexFunc(jobs, func(j graph.Job) bool { return j.ID == id }); i >= 0 {
			j := jobs[i]
			bar.show(oneLine(fmt.Sprintf("%s: scanned %d, changed %d %s", j.Kind, j.Scanned, j.Changed, j.Reason)), j.Scanned)
		}
	}
}
