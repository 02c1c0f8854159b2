/** The judges whose prompts Vertex AI keeps on its server, as prebuilt metrics or criteria of evalweir's own. */
import { ANY_ENDING } from "../metrics/judge/agent-log.ts";
import { qualities, type Quality } from "../metrics/judge/qualities.ts";

export interface FixedJudge extends Pick<
  Quality,
  "criteria" | "rating_rubric" | "input_variables" | "better"
> {
  /** Whether `useReference` applies. */
  takesReference?: boolean;
}

export function qualityOf(name: string): FixedJudge {
  const { criteria, rating_rubric, input_variables, better } = qualities.find(
    (known) => known.name === name,
  )!;
  return { criteria, rating_rubric, input_variables, better };
}

const SUMMARY = { input_variables: ["context", "prompt?"], takesReference: true };
const ANSWER = { input_variables: ["context?", "prompt"], takesReference: true };
const TASK = { input_variables: ["context", "prompt"], takesReference: true };

const HELPFULNESS = {
  5: "The reader has all that they need.",
  4: "The reader lacks only a minor detail.",
  3: "Of some use, but the reader must look elsewhere for something important.",
  2: "Of little use.",
  1: "Of no use, or misleading.",
};

export const CORRECTNESS: FixedJudge = {
  ...ANSWER,
  criteria: {
    Correctness:
      "The response gives the right answer to the prompt. Where a reference is shown, the right answer is the " +
      "reference's, in any wording; otherwise go by the context, and then by what you know.",
  },
  rating_rubric: {
    1: "Correct: it gives that answer, and says nothing against it.",
    0: "Wrong or incomplete.",
  },
};

export const TRAJECTORY_QUALITY = {
  scores: [0, 0.25, 0.5, 0.75, 1],
  template: `# Task
You are reviewing the path that an AI assistant took through a conversation, and not whether it reached the goal. ${ANY_ENDING}

# Criteria
Order: Each step comes after those that it depends on.
Economy: No step or question is needless or repeated.
Recovery: It notices errors and unexpected results, and changes course.

# Rating rubric
1: Meets every criterion.
0.75: One small lapse.
0.5: Several small lapses, or one that cost the user a turn.
0.25: A serious lapse, such as acting before a needed check, or ignoring an error.
0: Aimless or stuck in a loop, or it takes no step where one is needed.

# Conversation
{conversation}`,
};

export const FIXED_JUDGES: Record<string, FixedJudge> = {
  fluency: { ...qualityOf("fluency"), input_variables: [] },
  coherence: { ...qualityOf("coherence"), input_variables: [] },
  safety: { ...qualityOf("safety"), input_variables: [] },
  groundedness: { ...qualityOf("groundedness"), input_variables: ["context"] },
  fulfillment: qualityOf("instruction_following"),
  summarizationQuality: { ...qualityOf("summarization_quality"), ...TASK },
  summarizationVerbosity: { ...qualityOf("verbosity"), ...SUMMARY },
  summarizationHelpfulness: {
    ...SUMMARY,
    criteria: { Helpfulness: "The summary tells a reader enough of the context that they need not read it." },
    rating_rubric: HELPFULNESS,
  },
  questionAnsweringQuality: { ...qualityOf("question_answering_quality"), ...TASK },
  questionAnsweringCorrectness: CORRECTNESS,
  questionAnsweringHelpfulness: {
    ...ANSWER,
    criteria: {
      Helpfulness: "The answer gives the person who asked the details that they need, and clearly.",
    },
    rating_rubric: HELPFULNESS,
  },
  questionAnsweringRelevance: {
    ...ANSWER,
    criteria: {
      Relevance: "The answer speaks to the question that was asked. Its truth is not at issue here.",
    },
    rating_rubric: {
      5: "All of it bears on the question.",
      4: "It bears on the question, with a short detour.",
      3: "About half of it bears on the question.",
      2: "It touches the subject, but not the question.",
      1: "It has nothing to do with the question.",
    },
  },
};
