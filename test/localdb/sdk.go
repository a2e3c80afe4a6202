package localdb

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
)

// Node returns a command that runs Node.js in sdk/typescript, where the package taograph is this checkout's, newly built.
func Node(ctx context.Context, args ...string) (*exec.Cmd, error) {
	return inSDK(ctx, "typescript", "bin/with-node", append([]string{"node"}, args...))
}

// Python returns a command that runs Python in sdk/python, with this checkout's package taograph and with pytest.
func Python(ctx context.Context, args ...string) (*exec.Cmd, error) {
	cmd, err := inSDK(ctx, "python", "python/bin/python", args)
	if err == nil {
		cmd.Env = append(cmd.Env, "PYTHONPATH="+filepath.Join(cmd.Dir, "src"))
	}
	return cmd, err
}

func inSDK(ctx context.Context, language, program string, args []string) (*exec.Cmd, error) {
	root, err := Root()
	if err != nil {
		return nil, err
	}
	if err := install(ctx, root, language); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, filepath.Join(root, ".tools", program), args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = filepath.Join(root, "sdk", language), os.Environ(), DieWithParent()
	return cmd, nil
}
