Hire: [Employer, Employee, Place]
Sale: [Seller, Goods, Buyer]
Loan:
  description: someone lends money
  roles:
    Lender: who gives the money
    Borrower:
