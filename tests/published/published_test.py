"""Checks that the error rates are at most the published ones. Requires the datasets; see docs/methods.md."""

import sys
import unittest

import pairs

SKIP_EXIT_STATUS = 77


class Published(unittest.TestCase):
    def test_classic_agrees_with_the_original_program(self):
        for name in pairs.CLASSIC_LABEL_COUNTS:
            self.assertGreaterEqual(pairs.measure_classic_agreement(name), 96, name)

    def test_crf_is_as_accurate_as_the_tutorial(self):
        self.assertLessEqual(pairs.measure_tutorial_error()[0], 5.1)

    def test_tuned_parameters_are_as_accurate_as_table_1(self):
        for name, published in pairs.TABLE_1.items():
            for measured, reference in zip(pairs.measure_tuned_errors(name), published, strict=True):
                self.assertLessEqual(measured, reference, name)


if __name__ == "__main__":
    if not pairs.DATA_DIRECTORY.is_dir():
        print(f"Skipped: {pairs.DATA_DIRECTORY} is not a directory. Set STEREOBP_DATA to the dataset directory.")
        sys.exit(SKIP_EXIT_STATUS)
    unittest.main()
