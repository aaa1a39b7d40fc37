package deploy

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/agentapi"
	"github.com/renderer/renderer/pkg/internal/operate/remote"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// Agents change machines.
type Agents interface {
	// Check returns bad input if there is no agent for an architecture.
	Check(arch string) error
	// Build returns the id of the agent for an architecture, or "" if that is not known.
	Build(arch string) string
	// Call has the agent on a machine, which has a Report, do one task.
	Call(ctx context.Context, m *survey.Machine, request agentapi.Request, log progress.Log) (agentapi.Restarts, error)
}

// Binaries are the builds of this program that machines get, as package nodebinary has them.
type Binaries interface {
	For(arch string) ([]byte, error)
	ID(arch string) string
}

// Each script first reads where the program is. The shell reads a pipe byte by byte, so the rest is left for it.
const (
	checksumScript remote.Script = `IFS= read -r program
sha256sum <"$program" 2>/dev/null || true`

	uploadScript remote.Script = `set -e
IFS= read -r program
read -r sum
mkdir -p "${program%/*}"
trap 'rm -f "$program.part"' EXIT
gzip -d >"$program.part"
[ "$(sha256sum <"$program.part")" = "$sum  -" ] || { echo "the upload has the wrong checksum" >&2; exit 1; }
chmod 0755 "$program.part"
mv -f "$program.part" "$program"`

	// sudo keeps a stricter umask of the user's, under which no service could enter the directories that are made.
	agentScript remote.Script = `IFS= read -r program
umask 022
exec "$program" agent`
)

// SSHAgents run this program on machines, and first upload it where a machine lacks it. It is safe for concurrent
// use on different machines.
type SSHAgents struct {
	SSH      remote.SSH
	Binaries Binaries
	// Program is where a machine has it.
	Program string

	mutex   sync.Mutex
	uploads map[string]*upload // by architecture
	// equipped has the names of the machines that are known to have it.
	equipped map[string]bool
}

// upload is a program as it is sent.
type upload struct {
	checksum string
	packed   func() ([]byte, error)
}

// Check says which --node-binary to give.
func (a *SSHAgents) Check(arch string) error {
	_, err := a.Binaries.For(arch)
	return err
}

// Build returns the id of the binary for an architecture.
func (a *SSHAgents) Build(arch string) string { return a.Binaries.ID(arch) }

// Call relays the agent's progress to log, and logs in anew when the agent asks for that.
func (a *SSHAgents) Call(
	ctx context.Context, m *survey.Machine, request agentapi.Request, log progress.Log,
) (agentapi.Restarts, error) {
	if err := a.equip(ctx, m, log); err != nil {
		return agentapi.Restarts{}, err
	}
	line, err := json.Marshal(request)
	if err != nil {
		return agentapi.Restarts{}, err
	}
	session, err := a.SSH.Start(ctx, m.Target, agentScript)
	if err != nil {
		return agentapi.Restarts{}, err
	}
	_, _ = fmt.Fprintf(session.In, "%s\n%s\n", a.Program, line) // if this cannot be written, Wait says why
	last := a.converse(ctx, m.Target, session, log)
	_ = session.In.Close() // likewise
	err = session.Wait()
	switch {
	case !last.Done && err != nil:
		return agentapi.Restarts{}, err
	case !last.Done:
		return agentapi.Restarts{}, errors.New("render ended there without an answer")
	case last.BadInput:
		return agentapi.Restarts{}, diag.Errorf("%s: %s", m.Name, last.Error)
	case last.Error != "":
		return agentapi.Restarts{}, errors.New(diag.Printable(last.Error))
	}
	return last.Restarts, nil
}

// converse returns the agent's last message, which is empty if it did not get that far.
func (a *SSHAgents) converse(
	ctx context.Context, target remote.Target, session remote.Session, log progress.Log,
) agentapi.Message {
	for lines := bufio.NewReader(session.Out); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return agentapi.Message{}
		}
		var message agentapi.Message
		_, text, _ := strings.Cut(line, agentapi.Prefix)
		switch {
		case json.Unmarshal([]byte(text), &message) != nil: // the login shell's
		case message.Done:
			return message
		case message.WantsLogin:
			answer := agentapi.LoginWorks
			if err := a.SSH.Login(ctx, target); err != nil {
				answer = diag.Printable(err.Error())
			}
			_, _ = io.WriteString(session.In, answer+"\n") // with no answer, the agent puts the keys back
		default:
			log("%s", diag.Printable(message.Log))
		}
	}
}

func (a *SSHAgents) equip(ctx context.Context, m *survey.Machine, log progress.Log) error {
	program, isEquipped, err := a.uploadFor(m)
	if err != nil || isEquipped {
		return err
	}
	present, err := a.SSH.Run(ctx, m.Target, checksumScript, []byte(a.Program+"\n"))
	if err != nil {
		return err
	}
	if !bytes.Contains(present, []byte(program.checksum)) {
		log("uploading render to %s", a.Program)
		packed, err := program.packed()
		if err != nil {
			return err
		}
		input := append(fmt.Appendf(nil, "%s\n%s\n", a.Program, program.checksum), packed...)
		if _, err := a.SSH.Run(ctx, m.Target, uploadScript, input); err != nil {
			return fmt.Errorf("uploading render: %w", err)
		}
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.equipped[m.Name] = true
	return nil
}

func (a *SSHAgents) uploadFor(m *survey.Machine) (program *upload, isEquipped bool, err error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.uploads == nil {
		a.uploads = map[string]*upload{}
		a.equipped = map[string]bool{}
	}
	arch := m.Report.Arch
	if a.uploads[arch] == nil {
		data, err := a.Binaries.For(arch)
		if err != nil {
			return nil, false, err
		}
		a.uploads[arch] = &upload{
			checksum: fmt.Sprintf("%x", sha256.Sum256(data)),
			packed:   sync.OnceValues(func() ([]byte, error) { return pack(data) }),
		}
	}
	return a.uploads[arch], a.equipped[m.Name], nil
}

func pack(data []byte) ([]byte, error) {
	var packed bytes.Buffer
	compressor, err := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	if err != nil {
		return nil, err
	}
	_, err = compressor.Write(data)
	err = errors.Join(err, compressor.Close())
	return packed.Bytes(), err
}
