"""What dreaming leaves behind: proposals, receipts and reports."""
