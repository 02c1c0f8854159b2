/** The developer's own keys and settings must not reach a test. */
export const isSetting = (name: string) => /^(EVALWEIR|GOOGLE|GEMINI|OPENAI)_/.test(name);

export const inheritedEnv = () =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => !isSetting(name)));
