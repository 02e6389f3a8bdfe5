// Runs a compiled Node.js program through the Automation API, which needs no language host:
// `up`, or a `preview` that must find no change.

const { createRequire } = require("node:module");

async function main(program, action) {
  const { LocalWorkspace } = createRequire(program)("@pulumi/pulumi/automation");
  const stack = await LocalWorkspace.selectStack(
    {
      stackName: process.env.PULUMI_STACK,
      projectName: "upgrade-waves",
      program: async () => ({ ...require(program) }),
    },
    { workDir: process.cwd() },
  );
  await (action === "up" ? stack.up() : stack.preview({ expectNoChanges: true }));
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exit(1);
});
