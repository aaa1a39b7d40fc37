package binaries

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path"
	"sync"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/sandbox"
	"github.com/renderer/renderer/pkg/internal/model/trial"
)

const (
	// patience is over ten times what the slowest program takes on two cores.
	patience = 60 * time.Second
	// settling is for what a program starts in the background just as it becomes healthy.
	settling  = 300 * time.Millisecond
	pollEvery = 50 * time.Millisecond
)

// process is a program that has been started in a jail.
type process struct {
	program trial.Program
	// mustBeReady is false if any answer to a probe will do.
	mustBeReady bool
	// dialled is closed once it has connected to its socket, and exited once log and exitErr can be read.
	dialled, exited chan struct{}
	log             tail
	exitErr         error
	end             func()
}

func start(ctx context.Context, p trial.Program, mustBeReady bool) (*process, error) {
	root := sandbox.Root{Files: p.Files, Dirs: p.Dirs, Writable: p.Writable}
	if p.Socket != "" {
		root.Writable = append([]string{path.Dir(p.Socket)}, p.Writable...)
	}
	jail, err := sandbox.NewJail(p.Binary, root)
	if err != nil {
		return nil, err
	}
	running := &process{program: p, mustBeReady: mustBeReady, dialled: make(chan struct{}), exited: make(chan struct{})}
	ctx, cancel := context.WithCancel(ctx)
	command := jail.Command(ctx, p.Args, p.Env)
	command.Stdout = &running.log
	command.Stderr = &running.log
	if p.Socket != "" {
		err = running.listen(ctx, jail.Path(p.Socket))
	}
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		cancel()
		return nil, errors.Join(fmt.Errorf("starting %s in the sandbox, where it has to be the program itself, "+
			"and not a script: %w", p.Binary, err), jail.Close())
	}
	go func() {
		running.exitErr = command.Wait()
		close(running.exited)
	}()
	running.end = sync.OnceFunc(func() {
		cancel()
		<-running.exited
		_ = jail.Close() // at worst its memory is freed later, with the sandbox
	})
	return running, nil
}

func (p *process) listen(ctx context.Context, socket string) error {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		if connection, err := listener.Accept(); err == nil {
			close(p.dialled)
			context.AfterFunc(ctx, func() { _ = connection.Close() })
		}
	}()
	return nil
}

// stop kills the program, unless p is nil or it has ended.
func (p *process) stop() {
	if p != nil {
		p.end()
	}
}

// await returns as soon as the program has passed, or never can.
func (p *process) await(ctx context.Context) trial.Verdict {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	waiting := errors.New("it has neither accepted nor refused its settings")
	for {
		select {
		case <-p.dialled:
			return trial.Verdict{Outcome: trial.Passed}
		case <-p.exited:
			return p.afterExit()
		case <-ctx.Done():
			return trial.Verdict{Outcome: trial.TimedOut, Message: fmt.Sprintf("after %s, %v", patience, waiting)}
		case <-time.After(pollEvery):
		}
		if len(p.program.Probes) == 0 {
			continue
		}
		err := probeAll(ctx, p.program.Probes, p.mustBeReady)
		if _, isFinal := errors.AsType[lockedOut](err); isFinal {
			return p.unlessItExits(trial.Verdict{Outcome: trial.Unhealthy, Message: err.Error()})
		}
		if err == nil {
			return p.unlessItExits(trial.Verdict{Outcome: trial.Passed})
		}
		if ctx.Err() == nil {
			waiting = err
		}
	}
}

func (p *process) unlessItExits(verdict trial.Verdict) trial.Verdict {
	select {
	case <-p.exited:
		return p.afterExit()
	case <-time.After(settling):
		return verdict
	}
}

func (p *process) afterExit() trial.Verdict {
	isMeantToExit := len(p.program.Probes) == 0 && p.program.Socket == ""
	switch {
	case p.exitErr == nil && isMeantToExit:
		return trial.Verdict{Outcome: trial.Passed}
	case p.exitErr == nil:
		return trial.Verdict{Outcome: trial.Exited, Message: "it ends at once, with no error"}
	}
	message := exitReason(string(p.log))
	if message == "" {
		message = p.exitErr.Error()
	}
	return trial.Verdict{Outcome: trial.Exited, Message: message}
}

// tail keeps the end of a log, which a verbose server would fill the memory with.
type tail []byte

const tailSize = 1 << 20

func (t *tail) Write(data []byte) (int, error) {
	*t = append(*t, data...)
	if len(*t) > 2*tailSize {
		*t = append(tail{}, (*t)[len(*t)-tailSize:]...)
	}
	return len(data), nil
}
