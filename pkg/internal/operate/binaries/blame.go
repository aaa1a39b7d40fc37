package binaries

import (
	"context"
	"regexp"

	"github.com/renderer/renderer/pkg/internal/model/trial"
)

// attempt runs a program to its verdict, and stops it.
type attempt func(context.Context, trial.Program) (trial.Verdict, error)

// culprits finds the flags or settings that make a program fail, by running it without one after the other.
//
// One is a culprit if the program passes without it. Where there are several mistakes none is that alone, and then
// those count whose absence changes the message.
func culprits(ctx context.Context, p trial.Program, failure trial.Verdict, try attempt) ([]int, error) {
	if failure.Outcome == trial.Passed {
		return nil, nil
	}
	if failure.Outcome == trial.TimedOut && len(p.Suspects) > 0 { // the machine may be what is slow
		isToBlame, err := isConfigToBlame(ctx, p, try)
		if err != nil || !isToBlame {
			return nil, err
		}
	}
	order, named := trial.Likeliest(p.Suspects, failure.Message)
	if len(order) == 1 && named == 1 && failure.Outcome != trial.TimedOut {
		return order, nil
	}
	var changing []int
	for n, i := range order {
		isNamed := n < named
		if !isNamed && len(changing) > 0 {
			break
		}
		without, err := p.Without(p.Suspects[i])
		if err != nil {
			return nil, err
		}
		verdict, err := try(ctx, without)
		switch {
		case err != nil:
			return nil, err
		case verdict.Outcome == trial.Passed:
			return []int{i}, nil
		case withoutPointers(verdict.Message) != withoutPointers(failure.Message):
			changing = append(changing, i)
		}
	}
	return changing, nil
}

// isConfigToBlame reports whether a program passes without any of its suspects, and still fails with them.
func isConfigToBlame(ctx context.Context, p trial.Program, try attempt) (bool, error) {
	plain := p
	for _, suspect := range p.Suspects {
		var err error
		plain, err = plain.Without(suspect)
		if err != nil {
			return false, err
		}
	}
	verdict, err := try(ctx, plain)
	if err != nil || verdict.Outcome != trial.Passed {
		return false, err
	}
	verdict, err = try(ctx, p)
	return verdict.Outcome != trial.Passed, err
}

var pointer = regexp.MustCompile(`0x[0-9a-f]+`)

// withoutPointers drops the addresses in memory that some messages print.
func withoutPointers(message string) string { return pointer.ReplaceAllString(message, "") }
