package binaries

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"

	"github.com/renderer/renderer/pkg/internal/base/sandbox"
	"github.com/renderer/renderer/pkg/internal/model/trial"
)

// reply is what a sandbox prints.
type reply struct {
	Result trial.Result
	Error  string
}

// ServerName is the whole command line with which Run starts this program again. It then has to call Serve.
const ServerName = "render-sandbox"

// Run runs a trial in a new sandbox. When it returns, also because ctx has ended, no process of that is left.
func Run(ctx context.Context, t trial.Trial) (trial.Result, error) {
	var output, complaints bytes.Buffer
	command := exec.CommandContext(ctx, "/proc/self/exe")
	command.Args = []string{ServerName}
	command.Stdout = &output
	command.Stderr = &complaints
	// It stays open until the sandbox has ended, unless this process is killed.
	input, err := command.StdinPipe()
	if err != nil {
		return trial.Result{}, err
	}
	if err := sandbox.Start(command); err != nil {
		return trial.Result{}, err
	}
	sendErr := json.NewEncoder(input).Encode(t)
	waitErr := command.Wait()
	if ctx.Err() != nil {
		return trial.Result{}, context.Cause(ctx)
	}
	if err := errors.Join(waitErr, sendErr); err != nil {
		return trial.Result{}, fmt.Errorf("the sandbox failed: %w: %s", err, bytes.TrimSpace(complaints.Bytes()))
	}
	var r reply
	if err := json.Unmarshal(output.Bytes(), &r); err != nil {
		return trial.Result{}, fmt.Errorf("reading the sandbox's answer: %w", err)
	}
	if r.Error != "" {
		return trial.Result{}, errors.New(r.Error)
	}
	return r.Result, nil
}

// Serve reads one trial, runs it, and writes the result. It gives up when its input ends.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	var t trial.Trial
	if err := json.NewDecoder(in).Decode(&t); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, in)
		cancel()
	}()
	var r reply
	err := sandbox.Prepare(t.Addresses)
	if err == nil {
		r.Result, err = runTrial(ctx, t)
	}
	if err != nil {
		r.Error = err.Error()
	}
	return json.NewEncoder(out).Encode(r)
}
