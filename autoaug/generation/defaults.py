"""How much is asked of a language model, and how patiently."""

NEW_ROWS = 30  # For each class.
PARAPHRASES = 2  # Of each row that is paraphrased.
PARAPHRASED_ROWS = 20  # In each class. Paraphrases help small classes, and a large file must not cost more.
# A generated row can't be trained on while a row that its prompt showed is scored, so a prompt shows few.
MOST_EXAMPLES = 2
ROWS_A_PROMPT = 5  # Short lists spread the new rows over more examples.
MOST_PROMPTS = 100_000

# These keep a prompt and its answer within a context of 4,096 tokens.
LONGEST_EXAMPLE = 1000  # Characters. A longer example is shown by its start.
LONGEST_PARAPHRASED = 2000  # Characters. A longer text is not paraphrased.
MAX_TOKENS = 2048

TEMPERATURE = 1.0  # The only value that OpenAI's reasoning models take.
PARALLEL = 4
TIMEOUT = 600.0  # Seconds. A model on a laptop takes minutes, and answers one request at a time.
TRIES = 6
FIRST_WAIT = 1.0  # Seconds before the second try. Each later wait is twice as long.
LONGEST_WAIT = 120  # Seconds. A server that asks for more has a limit by the hour or the day.
