"""The inbox: what needs a person.

An *occurrence* is something that one piece of evidence shows, such as a secret in a call. Its *cause* is equal where
the same thing happens again, and causes of one *family* are alike enough to be read together. An *item* holds the
occurrences of one family that no reviewer has waved through.
"""

FOLLOWER = "review"
